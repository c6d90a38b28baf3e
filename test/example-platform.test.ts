import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import {
  type FakePlatform,
  startFakeGitHub,
  startFakeRemote,
  startFakeSlack,
  startFakeTeams,
  until,
} from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { botFolder, closedAtEnd, Deployment, pointAt, ROOT, tell, textsUpTo, writeFiles } from './support/index.js';

const FILES = ['agent.json', 'gateways/slack.json', 'gateways/teams.json', 'gateways/github.json'];
const example = (file: string) => JSON.parse(readFileSync(`${ROOT}examples/platform/${file}`, 'utf8'));

/** The example's own entry, with the fake's URLs. */
function pointed(name: string, { connection }: FakePlatform) {
  const urls = Object.entries(connection).filter(([key]) => key.endsWith('Url'));
  return { [`gateways/${name}.json`]: { ...example(`gateways/${name}.json`), ...Object.fromEntries(urls) } };
}

const PAGE = readFileSync(`${ROOT}docs/examples/platform.md`, 'utf8');

it('is the bot that its page shows', () => {
  const blocks = PAGE.matchAll(/^```jsonc\n\/\/ (\S+)\n([^]*?)^```$/gm);
  expect([...blocks].map(([, file, text = '']) => [file, JSON.parse(text)])).toEqual(
    FILES.map((file) => [file, example(file)]),
  );
});

it("is begun from an empty folder by its page's commands", async () => {
  const cwd = botFolder();
  const script = `gatehouse() { "${process.execPath}" "$0" "$@"; }\n${/^```sh\n([^]*?)^```$/m.exec(PAGE)?.[1]}gatehouse check`;
  const { stdout } = await promisify(execFile)('sh', ['-ec', script, `${ROOT}dist/bin/gatehouse.js`], { cwd });
  expect(stdout).toMatch(/No faults.\n$/);
  expect(JSON.parse(readFileSync(`${cwd}/agent.json`, 'utf8')).remote).toEqual(example('agent.json').remote);
});

it('serves staff on three platforms, and deploys only once on-call has approved in Slack', async () => {
  const [agent, slack, teams, github] = await Promise.all([
    closedAtEnd(startFakeRemote('langgraph')),
    closedAtEnd(startFakeSlack()),
    closedAtEnd(startFakeTeams()),
    closedAtEnd(startFakeGitHub({ asApp: true })),
  ]);
  const config = example('agent.json');
  const secrets = Object.entries({ ...slack.env, ...teams.env, ...github.env, ...agent.env });
  const deployment = await Deployment.of({
    'agent.json': { ...config, remote: { ...config.remote, url: agent.url } },
    ...pointed('slack', slack),
    ...pointed('teams', teams),
    ...pointed('github', github),
    ...Object.fromEntries(
      secrets.map(([name, value]) => [`secrets/${name.toLowerCase().replaceAll('_', '-')}`, value]),
    ),
    'secrets/agent-headers': '{"Authorization": "Bearer one-that-has-expired"}',
  });
  const bot = await deployment.up();
  pointAt(bot, teams, 'teams');
  pointAt(bot, github, 'github');
  github.repository.permissions.set(Number(github.senderId(1)), 'write');

  await tell(teams, { thread: 1, text: 'too early' });
  await bot.prints(/the remote agent refused our credentials/);
  writeFiles(deployment.folder, { 'secrets/agent-headers': agent.env.AGENT_HEADERS });
  const { findings } = JSON.parse((await deployment.command('doctor', '--json')).stdout);
  expect(findings).toContainEqual({ subject: 'Remote agent', level: 'ok', text: 'It serves the graph agent.' });
  // The file is read again at most once a second.
  await new Promise((resolve) => setTimeout(resolve, 1000));

  await tell(github, { thread: 2, from: 2, text: 'search secrets' });
  await Promise.all(
    [slack, teams, github].map(async (platform) => {
      await tell(platform, { thread: 3, text: 'search logs' });
      await textsUpTo(platform, 3, 'Found logs.');
    }),
  );
  expect(agent.script.heard.map(({ caller }) => caller.connection).toSorted()).toEqual(['github', 'slack', 'teams']);

  await tell(github, { thread: 4, text: 'deploy billing' });
  const { waitingText } = config.approvals['*'];
  await textsUpTo(github, 4, waitingText);
  const message = await until(() => slack.shown(99).find(({ buttons }) => buttons.length > 0));
  const press = (from: number) =>
    slack.press({ thread: 99, from, message, value: message.buttons[0]!.value }).accepted();
  await press(1);
  await until(() => slack.callsOf('chat.postEphemeral').length > 0 || slack.shown(99).length > 1);
  expect(agent.script.begun).not.toContain('deploy billing');
  await press(9);
  expect(await textsUpTo(github, 4, 'Deployed billing.')).toEqual([waitingText, 'Deployed billing.']);
  expect(agent.script.begun.filter((work) => work !== 'search logs')).toEqual(['deploy billing']);
});
