import { type ChannelContext, ChannelFailure, type ChannelState, type InboundMessage } from '@gatehouse/core';
import { http } from '@gatehouse/http';
import {
  ChannelHarness,
  failureOf,
  type FakeGitHub,
  memoryState,
  startFakeGitHub,
  startFakeServer,
  until,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import github from '../index.js';

const HOUR = 3_600_000;

let fake: FakeGitHub;
let state: ChannelState;
let harness: ChannelHarness;
afterEach(() => fake.close());

const restart = (context?: Partial<ChannelContext>) =>
  (harness = new ChannelHarness(github, fake, { state, ...context }));
const paths = () => fake.calls.map(({ url }) => url.pathname);
const known = (count = 1) => until(async () => (await state.list('repository:', 100)).length === count);

async function start(asApp: boolean) {
  fake = await startFakeGitHub({ asApp });
  state = memoryState();
  restart();
}

function ago<T>(ms: number, act: () => T): T {
  fake.repository.clockSkewMs = -ms;
  const result = act();
  fake.repository.clockSkewMs = 0;
  return result;
}

/** A comment of long ago, by which we know of the repository. */
async function meetRepository() {
  await harness.receive(ago(100 * HOUR, () => fake.say({ thread: 1, text: 'first' })));
  if (!fake.app) await known();
}

async function catchUp(sinceMs = HOUR, store?: () => void) {
  const stored: InboundMessage[] = [];
  await harness.channel.catchUp!.run(new Date(Date.now() - sinceMs), {
    signal: new AbortController().signal,
    async store(events) {
      store?.();
      stored.push(...JSON.parse(JSON.stringify(events)));
    },
  });
  return stored;
}

const texts = async (sinceMs?: number) => (await catchUp(sinceMs)).map(({ text }) => text);

describe.each([
  ['a token', false],
  ['an App', true],
])('with %s', (_, asApp) => {
  beforeEach(async () => {
    await start(asApp);
    await meetRepository();
  });

  it('gives what was missed as its webhook would have, oldest first', async () => {
    const root = ago(30_000, () => fake.say({ thread: 7, text: 'why?', review: {} }));
    const missed = [
      root,
      ago(20_000, () => fake.say({ thread: 2, text: 'hello' })),
      ago(10_000, () => fake.say({ thread: 7, text: 'and?', review: { inReplyTo: root.commentId } })),
    ];
    restart();
    expect(await catchUp()).toEqual(await Promise.all(missed.map((each) => harness.receiveMessage(each))));
  });

  it('reads every page, and spends nothing on the same comments again', async () => {
    const said = Array.from({ length: 250 }, (_, index) => `comment ${index}`);
    for (const text of said) fake.say({ thread: 1, text });
    expect(await texts()).toEqual(said);
    fake.calls.length = 0;
    expect(await texts()).toEqual([]);
    expect(fake.calls.length).toBeLessThanOrEqual(4);
  });

  it('leaves out our own replies', async () => {
    const { replyTo } = await harness.receiveMessage(fake.say({ thread: 1, text: 'question' }));
    fake.echo((await harness.channel.send({ to: replyTo, key: 'a.1', text: 'ask @gatebot' })).id);
    expect(await texts()).toEqual(['question']);
  });

  it('fails while a comment cannot be stored or vouched for, and finds it again', async () => {
    fake.repository.permissions.set(Number(fake.senderId(1)), 'write');
    fake.say({ thread: 1, text: 'hello' });
    let isAway = true;
    restart({
      wantsVouching: () => true,
      http: async (request) =>
        isAway && request.url.endsWith('/permission') ? { status: 503, headers: {}, text: '' } : http(request),
    });
    expect((await failureOf(catchUp())).kind).toBe('retry');
    isAway = false;
    const refuse = () => {
      throw new Error('The broker is away');
    };
    await expect(catchUp(HOUR, refuse)).rejects.toThrow('The broker is away');
    expect(await catchUp()).toMatchObject([{ text: 'hello', sender: { vouched: ['collaborators'] } }]);
  });

  it('keeps the end of the hourly budget for replies', async () => {
    fake.say({ thread: 1, text: 'hello' });
    const reset = String(Math.round(Date.now() / 1000) + 600);
    const headers = { 'x-ratelimit-limit': '5000', 'x-ratelimit-remaining': '499', 'x-ratelimit-reset': reset };
    fake.answerNext({ status: 200, body: [], headers });
    const { kind, details } = await failureOf(catchUp());
    expect([kind, details.retryAfterMs! > 60_000, fake.calls.length]).toEqual(['retry', true, 1]);
    expect(await texts()).toEqual(['hello']);
  });

  it('says once that a list is not there, and goes on', async () => {
    fake.answerNext({ status: 404 });
    await catchUp();
    if (asApp) fake.answerNext({ status: 404 });
    await catchUp();
    expect(harness.logs).toEqual([expect.stringContaining('cannot be fetched')]);
  });

  it('skips a malformed comment', async () => {
    const { commentId } = fake.say({ thread: 1, text: 'broken', author: { id: -1, login: 'x', type: 'User' } });
    fake.say({ thread: 1, text: 'hello' });
    expect(await texts()).toEqual(['hello']);
    expect(harness.logs).toEqual([
      expect.stringMatching(asApp ? /malformed/ : new RegExp(`malformed.*${commentId}`, 's')),
    ]);
  });
});

describe("an App's deliveries", () => {
  beforeEach(() => start(true));

  it('are asked for by the very digits of their ids', async () => {
    fake.say({ thread: 1, text: 'hello' });
    expect(await texts()).toEqual(['hello']);
    expect(paths()).toContain('/app/hook/deliveries/3804004623172239366');
  });

  it('are fetched only when they are recent new comments that never arrived', async () => {
    const statuses = [503, 200, 503];
    const bot = await startFakeServer((_, response) => void response.writeHead(statuses.shift()!).end());
    fake.webhookUrl = bot.url;
    ago(2 * HOUR, () => fake.say({ thread: 1, text: 'old' }));
    const redelivered = fake.say({ thread: 1, text: 'redelivered' });
    await redelivered.accepted();
    await redelivered.accepted();
    await fake.say({ thread: 1, text: 'refused' }).accepted();
    await bot.close();
    fake.event('push', {});
    fake.event('issue_comment', { action: 'edited' });
    expect(await texts()).toEqual(['refused']);
    expect(fake.calls).toHaveLength(2);
  });
});

describe("a token's repositories", () => {
  beforeEach(() => start(false));
  const ping = (id: number, full_name: string) =>
    harness.receive(fake.event('ping', { repository: { id, full_name } }));

  it('cost a webhook no call, and no use of state once they are known', async () => {
    await meetRepository();
    const uses = [jest.spyOn(state, 'get'), jest.spyOn(state, 'set')];
    for (const thread of [1, 2]) await harness.receive(fake.say({ thread, text: 'hello' }));
    expect([...uses.flatMap((use) => use.mock.calls), ...fake.calls]).toEqual([]);
  });

  it('take webhooks while the database is away', async () => {
    jest.spyOn(state, 'get').mockRejectedValue(new ChannelFailure('retry', 'Postgres is away'));
    expect(await harness.receive(fake.say({ thread: 1, text: 'hello' }))).toHaveLength(1);
    await until(() => harness.logs.some((line) => line.includes('Postgres is away')));
  });

  it('are known from a ping on, and nothing from before is answered, even when it is edited', async () => {
    const { commentId } = ago(60_000, () => fake.say({ thread: 1, text: 'before' }));
    await ping(fake.repository.id, fake.repository.name);
    await known();
    fake.repository.edit(commentId, '@gatebot edited');
    fake.say({ thread: 1, text: 'after' });
    expect(await texts()).toEqual(['after']);
  });

  it('lose nothing to a webhook that arrives first after a restart and a rename', async () => {
    await meetRepository();
    ago(HOUR / 2, () => fake.say({ thread: 1, text: 'missed' }));
    fake.repository.rename('acme/gadgets');
    await restart().receive(fake.say({ thread: 1, text: 'heard' }));
    await until(async () => JSON.stringify(await state.list('repository:', 1)).includes('gadgets'));
    expect(await texts()).toEqual(['missed', 'heard']);
  });

  it('give a comment that its author edited, and none that another did', async () => {
    await meetRepository();
    const [own, forged] = [1, 2].map((from) => fake.say({ thread: 1, from, text: 'helo' }).commentId);
    fake.repository.edit(own!, '@gatebot hello');
    fake.repository.edit(forged!, '@gatebot approve', { id: 66, login: 'other', type: 'User' });
    expect(await texts()).toEqual(['hello']);
    expect(harness.logs).toEqual([expect.stringContaining('someone else')]);
  });

  it('are not held up by one that keeps failing', async () => {
    await meetRepository();
    await ping(1, 'acme/broken');
    await known(2);
    fake.say({ thread: 1, text: 'missed' });
    const broken = { status: 500, headers: {}, text: '' };
    restart({ http: async (request) => (request.url.includes('broken') ? broken : http(request)) });
    const store = jest.fn();
    for (let runs = 0; runs < 2; runs++) await failureOf(catchUp(HOUR, store));
    expect(store).toHaveBeenCalledTimes(1);
  });

  it('take turns where there are many, and each goes on from its own last check', async () => {
    await meetRepository();
    for (let id = 1; id <= 10; id++) await ping(id, `acme/other-${id}`);
    await known(11);
    ago(HOUR, () => fake.say({ thread: 1, text: 'missed' }));
    expect(await texts(2 * HOUR)).toEqual([]);
    expect(fake.calls).toHaveLength(20);
    expect(await texts(0)).toEqual(['missed']);
  });
});
