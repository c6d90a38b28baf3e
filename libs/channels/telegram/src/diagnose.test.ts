import { ChannelHarness, type FakeTelegram, startFakeTelegram } from '@gatehouse/testing';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import telegram from './index.js';

let fake: FakeTelegram;
beforeEach(async () => {
  fake = await startFakeTelegram();
});
afterEach(() => fake.close());

const diagnose = () => new ChannelHarness(telegram, fake).channel.diagnose!();
const faults = async () => (await diagnose()).findings.filter(({ level }) => level !== 'ok');

it('names a bot that is set up well, and does not poll', async () => {
  expect((await diagnose()).botName).toBe('@GatehouseBot');
  expect(await faults()).toEqual([]);
  expect(fake.callsOf('getUpdates')).toEqual([]);
});

it('blames a wrong token', async () => {
  fake.env.TELEGRAM_BOT_TOKEN = '1:revoked';
  expect(await faults()).toEqual([
    { level: 'error', text: expect.stringContaining('Unauthorized'), fix: expect.stringContaining('@BotFather') },
  ]);
});

it('finds a webhook that is still set, shows only its host, and leaves it in place', async () => {
  fake.setWebhook(true);
  const found = await faults();
  expect(found).toEqual([
    { level: 'error', text: expect.stringContaining('old.example.com'), fix: expect.stringContaining('deleteWebhook') },
  ]);
  expect(JSON.stringify(found)).not.toContain('secret-path');
  expect(fake.callsOf('deleteWebhook')).toEqual([]);
});

it('warns of privacy mode', async () => {
  fake.setPrivacyMode(true);
  expect(await faults()).toMatchObject([{ level: 'warning', fix: expect.stringContaining('/setprivacy') }]);
});
