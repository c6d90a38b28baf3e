import { ChannelHarness, failureOf, type FakeSlack, PlatformHarness, startFakeSlack, until } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import slack from './index.js';

let fake: FakeSlack;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeSlack();
  harness = new PlatformHarness(slack, fake);
});
afterEach(() => harness.stop());

const texts = (from: ChannelHarness = harness) => from.stored.map((event: any) => event.text);

/** A `listen` whose tasks run only when the test says. */
function listenByHand() {
  const lease = new AbortController();
  const tasks = new Map<string, () => unknown>();
  const signs = { healthy: 0 };
  const ended = harness.channel.listen?.({
    signal: lease.signal,
    store: async (events) => void harness.stored.push(...events),
    healthy: () => signs.healthy++,
    every(task, _, run) {
      tasks.set(task, run);
      return () => tasks.delete(task);
    },
  });
  return { ended, tasks, signs, stop: () => (lease.abort(), ended) };
}

function holdStores() {
  const [reached, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  harness.beforeStore = () => (reached.resolve(), released.promise);
  return { reached: reached.promise, release: released.resolve };
}

describe('the socket', () => {
  it('handles an event once whose first delivery is marked as a retry', async () => {
    const delivery = fake.pushEvents(fake.write({ thread: 1, text: 'hello' }), {}, 2);
    expect(await harness.receive(delivery)).toMatchObject([{ text: 'hello' }]);
  });

  it.each([false, true])('makes one request of the two events of a mention (reversed: %s)', async (reversed) => {
    const events = fake.write({ thread: 1, group: true, text: 'hello' });
    const stored = await harness.receive(fake.pushEvents(reversed ? events.toReversed() : events));
    expect(stored).toMatchObject([{ text: 'hello', addressed: true }]);
  });

  it('gives the two events of a mention one id when each reaches another replica', async () => {
    const replica = new ChannelHarness(slack, fake);
    await Promise.all([harness.listen().healthy(), replica.listen().healthy()]);
    await fake.say({ thread: 1, group: true, text: 'hello' }).accepted();
    await replica.stop();
    expect(harness.channel.listenPolicy?.overlaps).toBe(true);
    expect(harness.stored).toHaveLength(1);
    expect(replica.stored).toEqual(harness.stored);
  });

  it('skips what is malformed or unknown, acknowledges it, and goes on', async () => {
    await harness.listen().healthy();
    for (const frame of ['', '{"cut', 'null', '[]', '{"type":"new"}', Buffer.of(0, 255)]) fake.sockets.sendRaw(frame);
    const odd = [null, { type: 'message' }, { type: 'message', channel: 7, user: {} }, { type: 'reaction_added' }];
    expect(await harness.receive(fake.pushEvents(odd))).toEqual([]);
    for (const type of ['interactive', 'slash_commands', 'other']) {
      expect(await harness.receive(fake.sockets.push(type, [null, { type: 'block_actions' }]))).toEqual([]);
    }
    await harness.hear({ thread: 1, text: 'still there?' });
    expect(fake.sockets.history).toEqual(['open 1']);
    expect(harness.logs.join()).toMatch(/malformed Slack frame[^]*malformed Slack event/);
  });

  it.each(['warning', 'refresh_requested'])('opens a new one before the old closes, on %s', async (reason) => {
    const listening = harness.listen();
    const store = holdStores();
    const during = fake.say({ thread: 1, text: 'during' });
    await store.reached;
    fake.sockets.disconnect(reason);
    await until(() => fake.sockets.history.includes('open 2'));
    store.release();
    await during.accepted();
    await until(() => fake.sockets.history.includes('close 1'));
    await harness.hear({ thread: 1, text: 'after' });

    expect(fake.sockets.history).toEqual(['open 1', 'open 2', 'close 1']);
    expect(texts()).toEqual(['during', 'after']);
    expect(harness.listen()).toBe(listening);
    expect(fake.callsOf('conversations.history')).toEqual([]);
  });

  it('acknowledges what it is storing before it hands over', async () => {
    const listening = harness.listen();
    const store = holdStores();
    const delivery = fake.say({ thread: 1, text: 'hello' });
    await store.reached;
    const stopped = listening.stop();
    store.release();
    await stopped;
    expect(await delivery.accepted()).toBe(true);
    await until(() => fake.sockets.openCount === 0);
  });

  it.each([
    ['link_disabled', 'credentials'],
    ['too_many_websockets', 'retry'],
    ['a cut', 'retry'],
  ])('ends on %s with "%s"', async (reason, kind) => {
    const listening = harness.listen();
    await listening.healthy();
    if (reason === 'a cut') fake.sockets.cut();
    else fake.sockets.disconnect(reason);
    expect((await failureOf(listening.ended)).kind).toBe(kind);
    await until(() => fake.sockets.openCount === 0);
  });

  it.each([
    'invalid_auth',
    'not_authed',
    'account_inactive',
    'token_revoked',
    'token_expired',
    'invalid_app_id',
    'missing_scope',
    'not_allowed_token_type',
  ])("blames the app-level token for %s, in Slack's words", async (code) => {
    fake.interceptNext('apps.connections.open', code);
    expect(await failureOf(harness.listen().ended)).toMatchObject({
      kind: 'credentials',
      message: expect.stringMatching(`${code}.*app-level token`),
    });
  });

  it('only pings while idle, counts a pong as health, and drops a link that gives none', async () => {
    const { ended, tasks, signs } = listenByHand();
    await until(() => signs.healthy === 1);
    tasks.get('ping')?.();
    await until(() => signs.healthy === 2);
    expect([...tasks.keys()]).toEqual(['ping']);
    expect(fake.api.calls.map(({ method }) => method)).toEqual(['auth.test', 'apps.connections.open']);

    fake.sockets.answersPings = false;
    tasks.get('ping')?.();
    tasks.get('ping')?.();
    expect(await failureOf(ended)).toMatchObject({ kind: 'retry', message: expect.stringContaining('ping') });
  });

  it('opens none where the host may not be reached', async () => {
    const dial = (host: string) => {
      throw new Error(`Not ${host}`);
    };
    await expect(new ChannelHarness(slack, fake, { dial }).listen().ended).rejects.toThrow('Not 127.0.0.1');
    expect(fake.sockets.history).toEqual([]);
  });
});

describe('senders', () => {
  it('have a name, a verified email and their workspace, from one look-up', async () => {
    await harness.hear({ thread: 1, text: 'one' });
    expect((await harness.hear({ thread: 2, text: 'two' })).sender).toEqual({
      id: fake.senderId(1),
      name: 'Person 1',
      email: 'person1@example.com',
      vouched: ['team:t0fake001'],
    });
    expect(fake.callsOf('users.info')).toHaveLength(1);
  });

  it.each([
    [{ is_email_confirmed: false }, 'team:t0fake001'],
    [{ team_id: 'T0OTHER01' }, 'team:t0other01'],
  ])('have no email with %j', async (fields, claim) => {
    fake.api.users.set(fake.senderId(1), fields);
    const { sender } = await harness.hear({ thread: 1, text: 'hello' });
    expect(sender).toEqual({ id: fake.senderId(1), name: 'Person 1', vouched: [claim] });
  });

  it('are stored in order and acknowledged while a look-up hangs, and named once it is back', async () => {
    const answer = Promise.withResolvers<void>();
    fake.interceptNext('users.info', answer.promise);
    const slow = fake.say({ thread: 1, group: true, from: 1, text: 'first' });
    await Promise.all([
      harness.receive(slow),
      fake.say({ thread: 1, group: true, from: 2, text: 'second' }).accepted(),
    ]);
    expect(texts()).toEqual(['first', 'second']);
    expect(harness.stored[0]?.sender).toMatchObject({ name: fake.senderId(1), vouched: ['team:t0fake001'] });
    answer.resolve();
    await until(async () => (await harness.hear({ thread: 2, text: 'again' })).sender.name === 'Person 1');
  });

  it('are heard without the scope for names', async () => {
    fake.api.scopes.delete('users:read');
    expect((await harness.hear({ thread: 1, text: 'hello' })).sender.name).toBe(fake.senderId(1));
  });

  it('mention people and channels by name', async () => {
    const text = `ask <@${fake.senderId(2)}> in <#C00000007|>`;
    expect(await harness.receive(fake.sayWith({ thread: 1, text }, { text }))).toMatchObject([
      { text: 'ask @Person 2 in #room-7' },
    ]);
  });
});

describe('after a gap', () => {
  const notes = async () => (await harness.state.list('', 100)).length;
  async function hearThenStop(...said: Parameters<FakeSlack['say']>) {
    const known = await notes();
    await harness.hear(...said);
    await until(async () => (await notes()) === known + 2);
    await harness.listen().stop();
    harness.stored.length = 0;
  }

  it('reads direct messages, threads, and threads that began in the gap, oldest first and page by page', async () => {
    await hearThenStop({ thread: 1, text: 'before' });
    await hearThenStop({ thread: 2, group: true, text: 'before' });
    fake.api.workspace.pageSize = 2;
    for (const text of ['dm 1', 'dm 2', 'dm 3']) fake.write({ thread: 1, text });
    fake.write({ thread: 2, group: true, mention: false, text: 'reply' });
    const [root] = fake.write({ thread: 2, group: true, text: 'new' }, { thread_ts: undefined });
    fake.write({ thread: 2, group: true, mention: false, text: 'new reply' }, { thread_ts: root?.ts });
    await harness.channel.send(harness.part({ channel: 'D00000001' }, 'our own'));

    harness.listen();
    await until(() => texts().includes('new reply'));
    expect(texts()).toEqual(['new', 'dm 1', 'dm 2', 'dm 3', 'reply', 'new reply']);
    expect(harness.stored[4]).toMatchObject({ addressed: 'ifJoined', sender: { name: 'Person 1' } });
  });

  it('loses nothing when catching up is cut short after a live message', async () => {
    await hearThenStop({ thread: 1, text: 'before' });
    fake.write({ thread: 1, text: 'missed' });
    fake.interceptNext('conversations.history', 'ratelimited');
    const live = await harness.hear({ thread: 1, text: 'live' });
    await until(() => harness.tasks.has('catch-up'));
    await harness.listen().stop();

    harness.listen();
    await until(() => harness.stored.length === 3);
    expect(texts()).toEqual(['live', 'missed', 'live']);
    expect(harness.stored[2]?.platformId).toBe(live.platformId);
  });

  it('goes on after a rate limit, and passes over a chat that it has left', async () => {
    await hearThenStop({ thread: 1, text: 'before' });
    await hearThenStop({ thread: 2, text: 'before' });
    fake.write({ thread: 1, text: 'missed' });
    fake.interceptNext('conversations.history', 'ratelimited');
    const { tasks, stop } = listenByHand();
    const resume = await until(() => tasks.get('catch-up'));
    fake.interceptNext('conversations.history', 'not_in_channel');
    await resume();
    await stop();
    expect(texts()).toEqual(['missed']);
    expect([...tasks.keys()]).toEqual(['ping']);
  });

  it('finds a message whose store failed, though Slack has given up on it', async () => {
    await hearThenStop({ thread: 1, text: 'before' });
    harness.beforeStore = () => Promise.reject(new Error('The broker is away'));
    fake.say({ thread: 1, text: 'lost' });
    await expect(harness.listen().ended).rejects.toThrow('broker');
    await until(() => fake.sockets.openCount === 0);
    fake.sockets.giveUp();
    harness.beforeStore = undefined;
    harness.listen();
    await until(() => harness.stored.length);
    expect(texts()).toEqual(['lost']);
  });

  it('looks back one day at most', async () => {
    await harness.state.set('channel:D00000001', { channel: 'D00000001', ts: '1500000000.000000' });
    fake.write({ thread: 1, text: 'stale' }, { ts: '1600000000.000000' });
    fake.write({ thread: 1, text: 'fresh' });
    harness.listen();
    await until(() => harness.stored.length);
    expect(texts()).toEqual(['fresh']);
  });
});
