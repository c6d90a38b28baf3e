import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { Redis } from 'ioredis';
import { atEnd, closedAtEnd, linkTo, silentLog, startServer } from '../../../test/support/index.js';
import { Coordination } from './coordination.js';

const RESOURCES = ['a', 'b', 'c', 'd', 'e', 'f'];

let url: string;

beforeAll(async () => {
  url = await startServer('redis');
});

const connect = (to = url) => closedAtEnd(Coordination.connect(to, silentLog));

describe('leases', () => {
  /** Replicas of one group. `clashes` has each resource that was taken while another still worked on it. */
  function newGroup() {
    const name = randomUUID();
    const everyones: Set<string>[] = [];
    const clashes: string[] = [];
    async function join({ via = url, windDown = Promise.resolve() } = {}) {
      const { leases } = await connect(via);
      const held = new Set<string>();
      everyones.push(held);
      const leave = leases.share(name, RESOURCES, async (resource, lease) => {
        if (everyones.some((each) => each.has(resource))) clashes.push(resource);
        held.add(resource);
        await once(lease, 'abort');
        await windDown;
        held.delete(resource);
      });
      atEnd(leave);
      return { held, leave, replica: leases.replica, holders: () => leases.holders(name) };
    }
    return { join, clashes };
  }

  it('spread evenly as replicas join, and pass on as they leave, with one holder at a time', async () => {
    const { join, clashes } = newGroup();
    const first = await join();
    await until(() => first.held.size === 6);
    const [second, third] = [await join(), await join()];
    await until(() => [first, second, third].every(({ held }) => held.size === 2));

    await first.leave();
    expect(first.held.size).toBe(0);
    expect(Object.values(await second.holders())).not.toContain(first.replica);
    await until(() => second.held.size === 3 && third.held.size === 3);
    expect(clashes).toEqual([]);
  });

  it('stay with a holder until its work has ended', async () => {
    const { join, clashes } = newGroup();
    const ended = Promise.withResolvers<void>();
    const slow = await join({ windDown: ended.promise });
    await until(() => slow.held.size === 6);
    const eager = await join();

    // Time for a wrong handover: several renewals on each side.
    await expect(until(() => eager.held.size, 1600)).rejects.toThrow('Still false');
    ended.resolve();
    await until(() => eager.held.size === 3);
    expect(clashes).toEqual([]);
  });

  it('are dropped by a holder that cannot renew, expire, and are shared again when it is back', async () => {
    const { join, clashes } = newGroup();
    const link = await linkTo(url);
    const [cutOff, other] = [await join({ via: link.url }), await join()];
    await until(() => cutOff.held.size === 3 && other.held.size === 3);

    link.cut();
    await until(() => other.held.size === 6);
    expect(cutOff.held.size).toBe(0);
    link.mend();
    await until(() => cutOff.held.size === 3 && other.held.size === 3);
    expect(clashes).toEqual([]);
  });

  it('come back to one holder each after Redis is wiped', async () => {
    const { join } = newGroup();
    const replicas = [await join(), await join()];
    await until(() => replicas.every(({ held }) => held.size === 3));
    const redis = new Redis(url);
    await redis.flushall();
    redis.disconnect();

    await until(async () => {
      const holders = await replicas[0]!.holders();
      return replicas.every(
        ({ held, replica }) => held.size === 3 && [...held].every((each) => holders[each] === replica),
      );
    });
    expect(replicas.flatMap(({ held }) => [...held]).sort()).toEqual(RESOURCES);
  });
});

describe('rate limits', () => {
  const HOUR = 3_600_000;

  it('share one send budget among replicas, and spend no wide slot on a send that a narrow rule delays', async () => {
    const [one, other] = [(await connect()).rateLimits, (await connect()).rateLimits];
    const rules = (chat: string) => [
      { key: chat, everyMs: HOUR, burst: 2 },
      { key: 'bot', everyMs: HOUR, burst: 3 },
    ];
    const slots = [];
    for (const [replica, chat] of [
      [one, 'x'],
      [other, 'x'],
      [one, 'x'],
      [other, 'y'],
      [one, 'z'],
    ] as const) {
      const { passed, waitMs } = await replica.reserveSend('connection', rules(chat));
      slots.push([passed, Math.round(waitMs / HOUR)]);
    }
    expect(slots).toEqual([
      [2, 0],
      [2, 0],
      [1, 1],
      [2, 0],
      [2, 1],
    ]);
  });

  it('keep the last slot of a burst from calls that can be left out', async () => {
    const { rateLimits } = await connect();
    const rules = [{ key: 'edits', everyMs: HOUR, burst: 3 }];
    const spare = () => rateLimits.takeSpare('connection', rules);
    expect([await spare(), await spare(), await spare()]).toEqual([true, true, false]);
    expect(await rateLimits.reserveSend('connection', rules)).toEqual({ passed: 1, waitMs: 0 });
  });

  it('count messages by when they were written, and give a redelivery the same answer', async () => {
    const { rateLimits } = await connect();
    const uses = [];
    for (const [id, second] of [
      ['a', 0],
      ['b', 1],
      ['c', 2],
      ['d', 3],
      ['b', 1],
      ['c', 2],
      ['e', 61],
    ] as const) {
      uses.push(await rateLimits.countMessage('sender', { id, writtenAt: second * 1000 }, 2));
    }
    expect(uses).toEqual(['within', 'within', 'first_over', 'over', 'within', 'first_over', 'within']);
  });
});

describe('the queue of wake-ups', () => {
  it('works once Redis is back, though Redis was away at its first use', async () => {
    const link = await linkTo(url);
    const coordination = await connect(link.url);
    const heard: string[] = [];
    atEnd(coordination.turnQueue.consume(async (threadIds) => void heard.push(...threadIds)));
    link.cut();
    await until(() => !coordination.isConnected);
    coordination.turnQueue.wake('lost');
    await new Promise(setImmediate);
    link.mend();
    await until(() => coordination.isConnected);

    coordination.turnQueue.wake('thread');
    await until(() => heard.length);
    expect(heard).toContain('thread');
  });
});
