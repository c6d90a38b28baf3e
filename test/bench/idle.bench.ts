import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startFakeDiscord, startFakeModel, startFakeSlack, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { agentOn, closedAtEnd, Deployment, openTo } from '../support/index.js';

const OF_EACH = 250;
const SOCKETS_A_SLACK_APP = 10;
const SETTLE_MS = 3000;
// Long enough for a heartbeat on every Discord socket.
const MEASURE_MS = 42_000;
const TARGET = { megabytes: 400, percentOfACore: 5 };
const MS_A_TICK = 10;

function cpuMsOf(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11, 13) ?? [];
  return (Number(user) + Number(system)) * MS_A_TICK;
}

const megabytesOf = (pid: number, field: string) =>
  Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024);

it('holds 500 idle sockets in little memory and processor time', async () => {
  const discord = await closedAtEnd(startFakeDiscord());
  const slacks = await Promise.all(
    Array.from({ length: OF_EACH / SOCKETS_A_SLACK_APP }, () => closedAtEnd(startFakeSlack())),
  );
  const entries = Array.from({ length: OF_EACH }, (_, n) => [
    [`gateways/slack-${n}.json`, openTo(slacks[n % slacks.length]!)],
    [`gateways/discord-${n}.json`, openTo(discord)],
  ]);
  const deployment = await Deployment.of(
    { 'agent.json': agentOn(await closedAtEnd(startFakeModel())), ...Object.fromEntries(entries.flat()) },
    { ...discord.env, ...slacks[0]?.env },
  );
  await deployment.command('migrate');
  const pid = (await deployment.run('connector')).child.pid as number;
  await until(async () => (await deployment.count(`connection_states WHERE state = 'connected'`)) === 2 * OF_EACH);
  await sleep(SETTLE_MS);

  const [startedAt, cpuBefore] = [performance.now(), cpuMsOf(pid)];
  await sleep(MEASURE_MS);
  const percentOfACore = (100 * (cpuMsOf(pid) - cpuBefore)) / (performance.now() - startedAt);
  const megabytes = megabytesOf(pid, 'VmRSS');

  const sockets = slacks.reduce((sum, slack) => sum + slack.sockets.openCount, discord.gateway.sockets);
  process.stdout.write(
    `${sockets} sockets: ${megabytes} MB (at most ${megabytesOf(pid, 'VmHWM')}), ${percentOfACore.toFixed(1)}% of a core\n`,
  );
  expect(sockets).toBe(2 * OF_EACH);
  expect(megabytes).toBeLessThan(TARGET.megabytes);
  expect(percentOfACore).toBeLessThan(TARGET.percentOfACore);
}, 180_000);
