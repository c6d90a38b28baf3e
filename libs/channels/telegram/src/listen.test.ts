import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ChannelHarness,
  failureOf,
  type FakeTelegram,
  PlatformHarness,
  sendJson,
  startFakeTelegram,
  until,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import telegram from './index.js';

let fake: FakeTelegram;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeTelegram();
  // Longer than any test, so that a pause in the wrong place fails it.
  fake.connection.pollIntervalSeconds = 3600;
  harness = new PlatformHarness(telegram, fake);
});
afterEach(() => harness.stop());

const offsets = () => fake.callsOf('getUpdates').map(({ offset }) => offset);
const message = (text: string) => ({
  message: { message_id: 1, date: 1, chat: { id: 1, type: 'private' }, from: { id: 1, first_name: 'Ada' }, text },
});

describe('polling', () => {
  it('asks for no offset past an update until it is stored', async () => {
    const delivery = fake.pushUpdate(message('hello'), 10);
    harness.beforeStore = () => Promise.reject(new Error('The broker is away'));
    await expect(harness.listen().ended).rejects.toThrow('The broker is away');
    expect(offsets()).toEqual([undefined]);

    harness.beforeStore = undefined;
    await harness.receive(delivery);
    expect(offsets()).toEqual([undefined, undefined, 11]);
    expect(harness.stored).toMatchObject([{ text: 'hello' }]);
  });

  it('follows update ids that start again lower', async () => {
    await harness.receive(fake.pushUpdate(message('before'), 900_000));
    await harness.receive(fake.pushUpdate(message('after'), 120));
    expect(harness.stored).toMatchObject([{ text: 'before' }, { text: 'after' }]);
    expect(offsets()).toEqual([undefined, 900_001, 121]);
  });

  it('stores a backlog in order, a batch at a time', async () => {
    const texts = Array.from({ length: 150 }, (_, index) => `message ${index}`);
    const deliveries = texts.map((text) => fake.say({ thread: 1, text }));
    const batches: number[] = [];
    harness.beforeStore = (events) => void batches.push(events.length);
    harness.listen();
    await deliveries.at(-1)?.accepted();
    expect(batches).toEqual([100, 50]);
    expect(harness.stored).toMatchObject(texts.map((text) => ({ text })));
  });

  it('names the updates that it wants in every poll, and waits in all but the first', async () => {
    harness.listen();
    await until(() => fake.isPolled());
    const wanted = { allowed_updates: ['message', 'callback_query'] };
    expect(fake.callsOf('getUpdates')).toEqual([
      { ...wanted, timeout: 0 },
      { ...wanted, timeout: 25 },
    ]);
  });

  it('hangs up a waiting poll when it is stopped', async () => {
    const listening = harness.listen();
    await until(() => fake.isPolled());
    await listening.stop();
    await until(() => !fake.isPolled());
    expect(offsets()).toHaveLength(2);
  });

  it('logs and skips malformed updates, and acknowledges them', async () => {
    fake.pushUpdate({ message: { text: 'in no chat' } });
    fake.sayWith({ thread: 1, text: 'from nobody' }, { from: {} });
    fake.say({ thread: 1, text: 'hello' });
    await harness.receive(fake.sayWith({ thread: 1, text: 'odd entities' }, { entities: 7 }));
    expect(harness.stored).toMatchObject([{ text: 'hello' }]);
    expect(harness.logs).toEqual(Array(3).fill(expect.stringContaining('malformed')));
  });

  it('pauses after a long poll that comes back empty at once, until it is stopped', async () => {
    harness.beforeStore = () =>
      fake.interceptNext('getUpdates', (response) => sendJson(response, 200, { ok: true, result: [] }));
    const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
    fake.say({ thread: 1, text: 'hello' });
    const listening = harness.listen();
    await until(() => offsets().length >= 2);
    await sleep(200);
    await listening.stop();
    clock.mockRestore();
    expect(offsets()).toHaveLength(2);
  });
});

describe('a conflict', () => {
  it('with another poller may be retried', async () => {
    const { ended } = harness.listen();
    await until(() => fake.isPolled());
    const rival = new ChannelHarness(telegram, fake).listen();
    expect(await failureOf(ended)).toMatchObject({ kind: 'retry', message: expect.stringContaining('other program') });
    await rival.stop();
  });

  it('with a webhook is for the operator to mend, whenever it was set', async () => {
    const needsOperator = { kind: 'credentials', message: expect.stringContaining('deleteWebhook') };
    const { ended } = harness.listen();
    await until(() => fake.isPolled());
    fake.setWebhook(true);
    expect(await failureOf(ended)).toMatchObject(needsOperator);
    expect(await failureOf(harness.listen().ended)).toMatchObject(needsOperator);
    expect(fake.callsOf('deleteWebhook')).toEqual([]);
  });
});

describe('a button press', () => {
  async function press() {
    await harness.channel.send(await harness.reply('May I?'));
    return fake.press({ thread: 1, message: fake.shown(1)[0]!, value: 'yes' });
  }

  it('is answered only once it is stored', async () => {
    const delivery = await press();
    harness.beforeStore = () => Promise.reject(new Error('The broker is away'));
    await expect(harness.listen().ended).rejects.toThrow('The broker is away');

    harness.beforeStore = undefined;
    await harness.receive(delivery);
    await until(() => fake.callsOf('answerCallbackQuery').length);
    expect(fake.callsOf('answerCallbackQuery')).toEqual([{ callback_query_id: expect.any(String) }]);
  });

  it('holds nothing up while its answer hangs, or when that fails', async () => {
    const { promise: answer, resolve } = Promise.withResolvers<ServerResponse>();
    fake.interceptNext('answerCallbackQuery', resolve);
    expect(await harness.receive(await press())).toMatchObject([{ kind: 'press' }]);
    await harness.hear({ thread: 1, text: 'meanwhile' });

    sendJson(await answer, 400, { ok: false, error_code: 400, description: 'Bad Request: query is too old' });
    await until(() => harness.logs.some((line) => line.includes('query is too old')));
    expect((await harness.hear({ thread: 1, text: 'later' })).text).toBe('later');
    expect(fake.callsOf('getMe')).toHaveLength(1);
  });
});
