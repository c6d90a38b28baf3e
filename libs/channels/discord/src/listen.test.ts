import type { ChannelState, InboundMessage } from '@gatehouse/core';
import { ChannelFailure } from '@gatehouse/core';
import {
  ChannelHarness,
  type FakeDiscord,
  failureOf,
  memoryState,
  sendJson,
  startFakeDiscord,
  until,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import discord from './index.js';
import { OP } from './protocol.js';

let fake: FakeDiscord;
let state: ChannelState;
let replicas: ChannelHarness[];
let first: ChannelHarness;

function replica(settings = {}) {
  const harness = new ChannelHarness(discord, { ...fake, connection: { ...fake.connection, ...settings } }, { state });
  replicas.push(harness);
  return harness;
}

const textsOf = ({ stored }: ChannelHarness) => stored.map((event) => (event as InboundMessage).text);
const say = (text: string, thread = 1, group = false) => fake.say({ thread, group, text });
const count = (op: number) => fake.gateway.framesOf(op).length;
const skipIdentifyPause = () => state.delete('identifies');

async function connect() {
  const listening = first.listen();
  await first.receive(say('hello'));
  return listening;
}

async function loseSession() {
  await first.stop();
  fake.gateway.expireSessions();
  await skipIdentifyPause();
}

/** As the connector does. */
const keepListening = (harness: ChannelHarness, done: () => unknown) => until(() => (harness.listen(), done()));

beforeEach(async () => {
  [fake, state, replicas] = [await startFakeDiscord(), memoryState(), []];
  first = replica();
});

afterEach(async () => {
  await Promise.all(replicas.map((harness) => harness.stop()));
  await fake.close();
});

describe('the gateway', () => {
  it('is given the token and the default intents', async () => {
    await connect();
    expect(fake.gateway.framesOf(OP.identify)).toMatchObject([
      { d: { token: fake.env.DISCORD_BOT_TOKEN, intents: 37377 } },
    ]);
  });

  it('gets heartbeats at the interval of its latest Hello, from a named task', async () => {
    await first.listen().healthy();
    fake.gateway.push({ op: OP.hello, d: { heartbeat_interval: 20 } });
    await until(() => count(OP.heartbeat) > 0, 10_000);
    expect([...first.tasks]).toEqual(['heartbeat']);
    expect(count(OP.identify)).toBe(1);
  });

  it.each([
    [
      'a heartbeat gets no answer',
      () => {
        fake.gateway.answersHeartbeats = false;
        fake.gateway.push({ op: OP.hello, d: { heartbeat_interval: 20 } });
      },
    ],
    ['it asks for that', () => fake.gateway.push({ op: OP.reconnect })],
  ])('is resumed at once when %s', async (_, cause) => {
    const { ended } = await connect();
    cause();
    await expect(ended).resolves.toBeUndefined();
    expect(await first.receiveMessage(say('meanwhile'))).toMatchObject({ text: 'meanwhile' });
    expect([count(OP.identify), count(OP.resume)]).toEqual([1, 1]);
  });

  it.each([
    { ending: 1001, resumes: 1 },
    { ending: 4000, resumes: 1 },
    { ending: 4008, resumes: 1 },
    { ending: { op: OP.invalidSession, d: true }, resumes: 1 },
    { ending: { op: OP.invalidSession, d: false }, resumes: 0 },
    { ending: 4007, resumes: 0 },
    { ending: 4009, resumes: 0 },
  ])('after $ending, is asked $resumes times to resume', async ({ ending, resumes }) => {
    const { ended } = await connect();
    if (typeof ending === 'number') fake.gateway.disconnect(ending);
    else fake.gateway.push(ending);
    expect((await failureOf(ended)).kind).toBe('retry');
    await skipIdentifyPause();
    say('meanwhile');
    await keepListening(first, () => first.stored.length > 1);
    expect(textsOf(first)).toEqual(['hello', 'meanwhile']);
    expect(count(OP.resume)).toBe(resumes);
  });

  it.each([4004, 4010, 4011, 4012, 4013, 4014])('stops the connection with %i, in its own words', async (code) => {
    const { ended } = await connect();
    fake.gateway.disconnect(code, 'Its words.');
    expect(await failureOf(ended)).toMatchObject({
      kind: 'credentials',
      message: expect.stringContaining(`${code} (Its words.)`),
    });
  });

  it('names the switch for a content intent that is off, and works without the intent', async () => {
    fake.gateway.allowsContent = false;
    expect((await failureOf(first.listen().ended)).message).toMatch(/Message Content Intent.*4609/);
    await skipIdentifyPause();
    await replica({ intents: 4609 }).listen().healthy();
  });

  it('gets a new Identify after every Resume was closed, with a pause between the tries', async () => {
    await connect();
    await first.stop();
    fake.gateway.closesResumes = 1005;
    await skipIdentifyPause();
    for (let tries = 0; tries < 3; tries++) expect((await failureOf(first.listen().ended)).kind).toBe('retry');
    await first.listen().healthy();
    expect([count(OP.resume), count(OP.identify)]).toEqual([3, 2]);
  });

  it('may send malformed frames and events, which are logged and skipped', async () => {
    await connect();
    for (const frame of ['{"cut', 'null', '[]', '{"op":0}', '{"op":10,"d":null}']) fake.gateway.push(frame);
    for (const t of ['MESSAGE_CREATE', 'INTERACTION_CREATE', 'GUILD_CREATE']) fake.gateway.dispatch(t, null);
    fake.sayWith({ thread: 1, text: 'nobody' }, { author: {} });
    fake.gateway.dispatch('SOMETHING_NEW', {});
    await first.receive(say('after'));
    expect(textsOf(first)).toEqual(['hello', 'after']);
    expect(first.logs.filter((line) => line.includes('Skipped a malformed'))).toHaveLength(9);
    expect(count(OP.identify) + count(OP.resume)).toBe(1);
  });
});

describe('a successor', () => {
  it('resumes the session, and gets what came in between and nothing else', async () => {
    await connect();
    await first.stop();
    await until(() => fake.gateway.closeCodes.length);
    const successor = replica();
    await successor.receive(say('in between'));
    expect(textsOf(successor)).toEqual(['in between']);
    expect(fake.gateway.closeCodes).toEqual([4000]);
    expect(count(OP.identify)).toBe(1);
  });

  it('gets the event whose store failed, and all after it', async () => {
    const { ended } = await connect();
    first.beforeStore = ([event]) => {
      if ((event as InboundMessage).text === 'lost') throw new Error('The broker is away');
    };
    say('lost');
    const last = say('behind it');
    await expect(ended).rejects.toThrow('The broker is away');
    const successor = replica();
    await successor.receive(last);
    expect(textsOf(successor)).toEqual(['lost', 'behind it']);
  });

  it('gets the message whose channel could not be looked up', async () => {
    const { ended } = await connect();
    fake.rest.interceptors.set('GET /channels/:', (response) => sendJson(response, 502, {}));
    const delivery = say('in a server', 2, true);
    await failureOf(ended);
    expect(await replica().receiveMessage(delivery)).toMatchObject({ text: 'in a server' });
  });

  it('starts a new session when the intents have changed', async () => {
    await connect();
    await first.stop();
    await skipIdentifyPause();
    await replica({ intents: 4609 }).listen().healthy();
    expect([count(OP.identify), count(OP.resume)]).toEqual([2, 0]);
  });
});

it('goes on receiving and resuming while Postgres is away', async () => {
  const { ended } = await connect();
  const away = () => Promise.reject(new ChannelFailure('retry', 'Postgres is away'));
  Object.assign(state, { get: away, set: away, list: away });
  await first.receive(say('one'));
  fake.gateway.push({ op: OP.reconnect });
  await ended;
  await first.receive(say('two'));
  expect(textsOf(first)).toEqual(['hello', 'one', 'two']);
});

describe('the Identify budget', () => {
  it("is left alone when Discord's own count is nearly spent", async () => {
    fake.gateway.identifiesLeft = 20;
    expect(await failureOf(first.listen().ended)).toMatchObject({
      kind: 'retry',
      details: { retryAfterMs: 3_600_000 },
    });
    expect(count(OP.identify)).toBe(0);
  });

  it('is spent slowly after a hundred in a day, on any replica', async () => {
    await state.set('identifies', { since: Date.now(), count: 99, lastAt: 0 });
    const { ended } = await connect();
    fake.gateway.disconnect(4009);
    await failureOf(ended);
    expect((await failureOf(replica().listen().ended)).message).toMatch(/100 Discord sessions today/);
    expect(count(OP.identify)).toBe(1);
  });

  it('is whole again after a day', async () => {
    await state.set('identifies', { since: Date.now() - 86_400_001, count: 800, lastAt: Date.now() - 6000 });
    await connect();
    expect(await state.get('identifies')).toMatchObject({ count: 1 });
  });
});

describe('after a session is lost', () => {
  it('pages of history are stored once and in order, before what is said now', async () => {
    await connect();
    await loseSession();
    const missed = Array.from({ length: 230 }, (_, n) => `missed ${n}`);
    for (const text of missed) say(text);
    const successor = replica();
    successor.beforeStore = () => {
      if (successor.stored.length === 200) say('now');
    };
    await keepListening(successor, () => textsOf(successor).includes('now'));
    expect(textsOf(successor)).toEqual([...missed, 'now']);
  });

  it('a message that comes by history and by the socket has one id', async () => {
    await connect();
    await loseSession();
    const delivery = say('twice', 1);
    await keepListening(first, () => first.stored.length === 2);
    delivery.repeat();
    await until(() => first.stored.length === 3);
    expect(first.stored[2]).toEqual(first.stored[1]);
  });

  it("a server's messages stay a server's, in a new thread and in a channel that was never heard", async () => {
    await connect();
    fake.allowThreads();
    const question = await first.receiveMessage(say('question', 2, true));
    await loseSession();
    await first.channel.send(first.part(question.replyTo, 'answer'));
    fake.say({ thread: 2, channelId: question.thread.key, text: 'follow-up', mention: false });
    fake.say({ thread: 3, group: true, text: 'chatter', mention: false });
    const successor = replica();
    await keepListening(successor, () => successor.stored.length === 2);
    const sender = { vouched: [`guild:${fake.guildId}`] };
    expect(successor.stored).toMatchObject([
      { text: 'follow-up', addressed: 'ifJoined', thread: question.thread, sender },
      { text: 'chatter', addressed: false, sender },
    ]);
  });

  it('a catch-up that broke off is finished by a successor, in the same session', async () => {
    await connect();
    await loseSession();
    say('missed');
    fake.rest.interceptors.set('GET /channels/:/messages', (response) => sendJson(response, 500, {}));
    await failureOf(first.listen().ended);
    await failureOf(first.listen().ended);
    const successor = replica();
    await keepListening(successor, () => successor.stored.length);
    expect(textsOf(successor)).toEqual(['missed']);
    expect(count(OP.identify)).toBe(2);
  });

  it('a deleted channel and a rate limit hold nothing up', async () => {
    await connect();
    const { thread } = await first.receiveMessage(say('soon gone', 2, true));
    await loseSession();
    fake.guild.rooms.delete(thread.key);
    say('missed');
    fake.rest.interceptors.set('GET /channels/:/messages', (response) =>
      sendJson(response, 429, { message: 'You are being rate limited.', retry_after: 0.05 }),
    );
    await failureOf(first.listen().ended);
    await first.listen().healthy();
    expect(textsOf(first).at(-1)).toBe('missed');
  });
});
