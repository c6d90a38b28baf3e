import { ChannelHarness, type FakeGitHub, startFakeGitHub, startFakeServer } from '@gatehouse/testing';
import { afterEach, expect, it } from '@jest/globals';
import github from './index.js';

let fake: FakeGitHub;
afterEach(() => fake.close());

async function faults() {
  const webhookUrl = 'https://bot.example.com/webhooks/github/work';
  const { findings } = await new ChannelHarness(github, fake, { webhookUrl }).channel.diagnose!();
  return findings.filter(({ level }) => level !== 'ok').map(({ level, text, fix }) => `${level}: ${text} ${fix}`);
}

const userWith = (headers: Record<string, string>) => fake.answerNext({ status: 200, body: fake.bot, headers });

it.each([false, true])('finds no fault in a good set-up (App: %s)', async (asApp) => {
  fake = await startFakeGitHub({ asApp });
  expect(await faults()).toEqual([]);
});

it.each<[RegExp, () => unknown]>([
  [/^error: .*Bad credentials.*expired/, () => (fake.env.GITHUB_TOKEN = 'wrong')],
  [/^error: .*scope.*"repo"/, () => userWith({ 'x-oauth-scopes': 'gist, repo:status' })],
  [
    /^warning: .*expires/,
    () =>
      userWith({ 'x-oauth-scopes': 'gist, repo', 'github-authentication-token-expiration': '2020-01-01 00:00:00 UTC' }),
  ],
  [/^warning: .*@helper.*set the bot name to gatebot/, () => (fake.env.GITHUB_BOT_NAME = 'helper')],
])('with a token, finds %s', async (finding, spoil) => {
  fake = await startFakeGitHub();
  spoil();
  expect(await faults()).toEqual([expect.stringMatching(finding)]);
});

it.each<[RegExp, () => unknown]>([
  [/^error: .*401.*App ID/, () => (fake.env.GITHUB_APP_ID = '1')],
  [/^error: .*may not write: issues, pull_requests/, () => (fake.app!.permissions = { issues: 'read' })],
  [/^warning: .*subscribed to: pull_request_review_comment/, () => (fake.app!.events = ['issue_comment'])],
  [/^error: .*installed nowhere/, () => (fake.app!.installationId = undefined)],
  [/^warning: .*somewhere else.*\/github\/work/, () => (fake.app!.hookUrl = 'https://old.example.com')],
  [/^warning: .*no answer.*can reach/, () => fake.say({ thread: 1, text: 'hello' })],
  [
    /^warning: .*401.*same webhook secret/,
    async () => {
      const bot = await startFakeServer((_, response) => void response.writeHead(401).end());
      fake.webhookUrl = bot.url;
      await fake.say({ thread: 1, text: 'hello' }).accepted();
      await bot.close();
    },
  ],
])('with an App, finds %s', async (finding, spoil) => {
  fake = await startFakeGitHub({ asApp: true });
  await spoil();
  expect(await faults()).toEqual([expect.stringMatching(finding)]);
});
