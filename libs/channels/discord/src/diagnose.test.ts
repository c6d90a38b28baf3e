import { ChannelHarness, type FakeDiscord, startFakeDiscord } from '@gatehouse/testing';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import discord from './index.js';

let fake: FakeDiscord;

const diagnose = () => new ChannelHarness(discord, fake).channel.diagnose?.();

beforeEach(async () => {
  fake = await startFakeDiscord();
  fake.allowThreads();
});
afterEach(() => fake.close());

it('finds nothing wrong with a good set-up, and only reads', async () => {
  expect(await diagnose()).toMatchObject({
    botName: 'gatehouse',
    teamName: 'Test server',
    findings: [{ level: 'ok' }],
  });
  expect(fake.rest.calls.filter(({ route }) => !route.startsWith('GET'))).toEqual([]);
  expect(fake.gateway.frames).toEqual([]);
});

it.each<[string, string, RegExp, () => unknown]>([
  ['a wrong token', 'error', /401.*Reset Token/, () => (fake.env.DISCORD_BOT_TOKEN = 'wrong')],
  ['a wrong base URL', 'error', /404.*apiBaseUrl/, () => (fake.connection.apiBaseUrl += '/more')],
  ['a content intent that is off', 'error', /Intent is off.*turn on/, () => (fake.gateway.allowsContent = false)],
  ['intents with no content', 'warning', /only mentions/, () => Object.assign(fake.connection, { intents: 4609 })],
  ['an interactions URL', 'error', /never reach.*clear/, () => (fake.rest.interactionsUrl = 'https://example.com')],
  [
    'a bot in no server',
    'warning',
    /authorize\?client_id=\d+&scope=bot.*permissions=309237746688/,
    () => (fake.rest.isInGuild = false),
  ],
  ['a missing permission', 'warning', /lack: Create Public Threads\./, () => fake.allowThreads(false)],
  [
    'a command name that is taken',
    'warning',
    /commandName/,
    () => fake.rest.commands.push({ name: 'gatehouse', type: 1 }),
  ],
  ['few sessions left', 'warning', /only 7 more/, () => (fake.gateway.identifiesLeft = 7)],
])('finds %s', async (_, level, words, spoil) => {
  spoil();
  const faults = (await diagnose())?.findings.filter((finding) => finding.level !== 'ok');
  expect(faults?.map(({ level, text, fix }) => [level, `${text} ${fix}`])).toEqual([
    [level, expect.stringMatching(words)],
  ]);
});
