import { type FakeDiscord, startFakeDiscord, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  openTo,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  toolFile,
} from './support/index.js';

let discord: FakeDiscord;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  discord = await closedAtEnd(startFakeDiscord());
  discord.allowThreads();
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(await startObedientModel()),
      'gateways/discord.json': openTo(discord, { allowFrom: [discord.senderId(1)] }),
      ...toolFile('refund', { more: 'approval: true' }),
      ...toolFile('lookup'),
    },
    discord.env,
  ));
});

const shown = (thread: number, pattern: RegExp) =>
  until(() => discord.shown(thread).find(({ text }) => pattern.test(text)));

it('answers a mention in a new thread, where a button decides an approval', async () => {
  discord.say({ thread: 1, group: true, text: 'refund 1' });
  const message = await shown(1, /Approval needed/);
  discord.press({ thread: 1, message, value: message.buttons[0]?.value ?? '' });
  await shown(1, /did refund 1/);
  await shown(1, /approved by/);
  expect(discord.shown(1).flatMap(({ buttons }) => buttons)).toEqual([]);
  expect(discord.guild.roomOf({ thread: 1, group: true }).messages).toHaveLength(1);
});

it('answers once what was sent while it was dead, by resuming or else from history', async () => {
  discord.say({ thread: 2, text: 'lookup 1' });
  await shown(2, /did lookup 1/);
  await until(() => deployment.count("channel_notes WHERE key LIKE 'cursor:6%'"));

  await bot.stop('SIGKILL');
  discord.say({ thread: 2, text: 'lookup 2' });
  bot = await deployment.up();
  await shown(2, /did lookup 2/);
  expect(discord.gateway.framesOf(2)).toHaveLength(1);

  discord.gateway.expireSessions();
  discord.gateway.disconnect(4000);
  const missed = discord.say({ thread: 2, text: 'lookup 3' });
  await shown(2, /did lookup 3/);
  missed.repeat();
  await missed.accepted();
  await deployment.settled();
  expect(discord.shown(2)).toHaveLength(3);
  expect(runsIn(deployment.folder).filter((run) => run.startsWith('lookup'))).toEqual([
    'lookup 1',
    'lookup 2',
    'lookup 3',
  ]);
});
