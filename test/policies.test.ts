import { DEFAULT_NOTICES } from '@gatehouse/core';
import { type FakePlatform, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  Deployment,
  MOCK,
  mockThread,
  openTo,
  type ScriptedModel,
  type Service,
  startPlatform,
  startScriptedModel,
  tell,
  textsUpTo,
} from './support/index.js';

const BUSY = 'Busy now.';
const STOPPED = DEFAULT_NOTICES.interrupted;
const A_STEP = { toolCalls: [{ name: 'look', arguments: {} }] };

let model: ScriptedModel;
let deployment: Deployment;
let replicas: [Service, Service];
let steerGroups: FakePlatform;
let interruptGroups: FakePlatform;

beforeAll(async () => {
  model = await startScriptedModel();
  [steerGroups, interruptGroups] = [await startPlatform('telegram'), await startPlatform('telegram')];
  deployment = await Deployment.of(
    {
      'agent.json': agentOn(model, { gatewaySession: { maxQueueDepth: 2 }, notices: { busy: BUSY } }),
      'gateways/queue.json': openTo(MOCK),
      'gateways/unlimited.json': openTo(MOCK, { gatewaySession: { maxQueueDepth: 0 } }),
      'gateways/reject.json': openTo(MOCK, { gatewaySession: { policy: 'reject' } }),
      'gateways/steer.json': openTo(MOCK, { gatewaySession: { policy: 'steer' } }),
      'gateways/interrupt.json': openTo(MOCK, { gatewaySession: { policy: 'interrupt' } }),
      'gateways/steer-groups.json': openTo(steerGroups, { gatewaySession: { policy: 'steer' } }),
      'gateways/interrupt-groups.json': openTo(interruptGroups, { gatewaySession: { policy: 'interrupt' } }),
      'gateways/api.json': { exposes: 'agent', path: '/agent', public: true, gatewaySession: { policy: 'reject' } },
      'gateways/steered.json': {
        exposes: 'agent',
        path: '/steered',
        public: true,
        gatewaySession: { policy: 'steer' },
      },
    },
    steerGroups.env,
  );
  // The two start at once on an empty database, so they also race to migrate it.
  replicas = await Promise.all([deployment.up(), deployment.up()]);
});

/** A thread whose turn about this text is running, and stays so until it is released. */
async function busyThread(connection: string, text: string) {
  const thread = mockThread(replicas, connection, text);
  const held = model.hold(text);
  await thread.say(text);
  await held.reached();
  return { ...thread, ...held };
}

async function busyGroup(platform: FakePlatform, thread: number, text: string) {
  const held = model.hold(text);
  const say = async (from: number, said: string) => {
    await tell(platform, { thread, group: true, from, text: said });
    await deployment.stored();
  };
  await say(1, text);
  await held.reached();
  return { ...held, say, textsUpTo: (last: string) => textsUpTo(platform, thread, last) };
}

describe('queue', () => {
  it('is the default: it runs each message later, in order, and sends the busy notice past the depth', async () => {
    const thread = await busyThread('queue', 'q1');
    await thread.say('q2', 'q3', 'q4');
    expect(await thread.repliesUpTo(BUSY)).toEqual([BUSY]);
    expect(model.callsFor('q2')).toEqual([]);

    thread.release();
    await thread.repliesUpTo('re q3');
    await thread.say('q5');
    expect(await thread.repliesUpTo('re q5')).toEqual([BUSY, 're q1', 're q2', 're q3', 're q5']);
  });

  it('has no limit on a connection whose depth is 0', async () => {
    const texts = Array.from({ length: 60 }, (_, index) => `u${index}`);
    const thread = await busyThread('unlimited', 'u');
    await thread.say(...texts);
    await deployment.stored();
    thread.release();
    expect(await thread.repliesUpTo('re u59')).toEqual(['u', ...texts].map((text) => `re ${text}`));
  });

  it('holds the depth when both replicas take messages at once', async () => {
    const thread = await busyThread('queue', 'crowd');
    await Promise.all(Array.from({ length: 20 }, (_, index) => thread.say(`crowd${index}`)));
    await deployment.stored();
    thread.release();
    await deployment.settled();

    const replies = await thread.replies();
    expect([replies.length, replies.filter((text) => text === BUSY).length]).toEqual([21, 18]);
  });
});

describe('reject', () => {
  it('sends the busy notice at once and queues nothing', async () => {
    const thread = await busyThread('reject', 'r1');
    await thread.say('r2');
    expect(await thread.repliesUpTo(BUSY)).toEqual([BUSY]);

    thread.release();
    await thread.repliesUpTo('re r1');
    await thread.say('r3');
    expect(await thread.repliesUpTo('re r3')).toEqual([BUSY, 're r1', 're r3']);
    expect(model.shownWith('r3')).toEqual(['user: r1', 'assistant: re r1', 'user: r3']);
  });

  it('lets one of many callers in, and answers the others with 409', async () => {
    const held = model.hold('race');
    const statuses: number[] = [];
    const calls = [...replicas, ...replicas, ...replicas].map(async (replica) => {
      statuses.push((await replica.post('/agent/invoke', { input: 'race', threadId: 'race' })).status);
    });
    await until(() => statuses.length === 5);
    held.release();
    await Promise.all(calls);
    expect(statuses).toEqual([409, 409, 409, 409, 409, 200]);
  });
});

describe('steer', () => {
  it('joins the running turn before its next model call, and starts no second turn', async () => {
    const thread = await busyThread('steer', 's1');
    await thread.say('s2', 's3');
    await deployment.stored();
    thread.release(A_STEP);
    await deployment.settled();

    expect(await thread.replies()).toEqual(['re s3']);
    expect(model.shownWith('s3').filter((line) => line.startsWith('user'))).toEqual([
      'user: s1',
      'user: s2',
      'user: s3',
    ]);
  });

  it('that comes too late becomes the next turn, with those behind it', async () => {
    const thread = await busyThread('steer', 'late1');
    await thread.say('late2', 'late3');
    await deployment.stored();
    thread.release();
    await deployment.settled();

    expect(await thread.replies()).toEqual(['re late1', 're late3']);
    expect(model.shownWith('late3')).toEqual(['user: late1', 'assistant: re late1', 'user: late2', 'user: late3']);
  });

  it('gives a caller whose message joined a turn the answer of that turn', async () => {
    const held = model.hold('c1');
    const calls = [];
    for (const [index, input] of ['c1', 'c2', 'c3'].entries()) {
      calls.push(replicas[index % 2]!.post('/steered/invoke', { input, threadId: 'callers' }));
      await held.reached();
      await until(() => deployment.count('messages WHERE text = $1', input));
    }
    held.release();
    expect((await Promise.all(calls)).map(({ body }) => body.output)).toEqual(['re c1', 're c3', 're c3']);
  });

  it('in a group is for the requester, while others queue', async () => {
    const group = await busyGroup(steerGroups, 1, 'sg1');
    await group.say(2, 'sg2');
    await group.say(1, 'sg3');
    group.release(A_STEP);

    expect(await group.textsUpTo('re sg2')).toEqual(['re sg3', 're sg2']);
    expect(model.shownWith('sg3').join()).not.toContain('sg2');
  });
});

describe('interrupt', () => {
  it('stops the running turn with a notice, hangs up on the model, and answers the new message', async () => {
    const threads = await Promise.all([1, 2, 3, 4].map((n) => busyThread('interrupt', `old${n}`)));
    for (const [index, thread] of threads.entries()) {
      await thread.say(`new${index + 1}`);
      expect(await thread.repliesUpTo(`re new${index + 1}`)).toEqual([STOPPED, `re new${index + 1}`]);
    }
    expect(model.shownWith('new1')).toEqual(['user: old1', 'user: new1']);
    await until(() => model.open() === 0);
  });

  it('stops a turn whose runner missed the signal', async () => {
    const thread = await busyThread('interrupt', 'unheard');
    await deployment.sql(
      `UPDATE turns SET interrupted = true WHERE id IN (SELECT id FROM messages WHERE text = 'unheard')`,
    );
    expect(await thread.repliesUpTo(STOPPED)).toEqual([STOPPED]);
  });

  it('in a group is for the requester, while others queue', async () => {
    const group = await busyGroup(interruptGroups, 1, 'ig1');
    await group.say(2, 'ig2');
    expect(await deployment.count('turns WHERE interrupted AND finished_at IS NULL')).toBe(0);
    await group.say(1, 'ig3');

    expect(await group.textsUpTo('re ig3')).toEqual([STOPPED, 're ig2', 're ig3']);
    expect(model.shownWith('ig2')).toEqual(['user: Person1: ig1', 'user: Person2: ig2']);
  });

  it('sends the busy notice, and stops nothing, when the queue is full', async () => {
    const group = await busyGroup(interruptGroups, 2, 'full1');
    await group.say(2, 'full2');
    await group.say(2, 'full3');
    await group.say(1, 'full4');
    await group.textsUpTo(BUSY);
    group.release();
    expect(await group.textsUpTo('re full3')).toEqual([BUSY, 're full1', 're full2', 're full3']);
  });
});
