import { envelopeOf } from '@gatehouse/core';
import { until } from '@gatehouse/testing';
import { beforeAll, beforeEach, expect, it } from '@jest/globals';
import { atEnd, closedAtEnd, linkTo, silentLog, startServer } from '../../../test/support/index.js';
import { Bus } from './bus.js';
import { BrokerUnavailable } from './ingress.js';
import { PartitionReader } from './partition-reader.js';
import { INBOUND_STREAM } from './stream.js';

const PATIENT_MS = 60_000;

let url: string;
let bus: Bus;

beforeAll(async () => {
  url = await startServer('nats');
  bus = await closedAtEnd(Bus.connect(url, silentLog));
});

beforeEach(() => bus.manager.streams.purge(INBOUND_STREAM));

/** All are of one thread, in the first partition. */
const said = (text: string) => ({
  ...envelopeOf('chat', {
    kind: 'message',
    platformId: text.slice(0, 10),
    thread: { key: 'thread', isGroup: false },
    sender: { id: 'user', name: 'user' },
    replyTo: {},
    text,
    addressed: true,
  }),
  threadId: '00000000-0000-8000-8000-000000000000',
});

/** Holds the partition. A text is in `stored` once `store` has resolved for it. */
function read(store: (texts: string[]) => unknown = () => undefined) {
  const stored: string[] = [];
  const lease = new AbortController();
  const handle = async (lines: string[]) => {
    const texts = lines.map((line) => JSON.parse(line).event.text);
    await store(texts);
    stored.push(...texts);
  };
  void new PartitionReader(bus, 'in.0', handle, silentLog).run(lease.signal);
  atEnd(() => lease.abort());
  return { stored, loseLease: () => lease.abort() };
}

const isEmpty = async () => (await bus.backlog()) === 0;

it('retries a failed store in place, so that no later event passes', async () => {
  let failures = 0;
  const { stored } = read(async () => {
    if (++failures > 2) return;
    await bus.publish([said(`later ${failures}`)], PATIENT_MS);
    throw new Error('Postgres is away');
  });
  await bus.publish([said('first')], PATIENT_MS);

  await until(async () => stored.length >= 3 && (await isEmpty()));
  expect(stored).toEqual(['first', 'later 1', 'later 2']);
});

it('gives a new holder what the last one had not acknowledged, first and in order', async () => {
  let isStuck = false;
  const stuck = read(() => new Promise(() => (isStuck = true)));
  for (const text of ['1', '2']) await bus.publish([said(text)], PATIENT_MS);
  await until(() => isStuck);
  stuck.loseLease();
  await bus.publish([said('3')], PATIENT_MS);

  const { stored } = read();
  await until(isEmpty);
  expect(stored).toEqual(['1', '2', '3']);
});

it('carries an event that is bigger than a NATS message in its place, and keeps no copy', async () => {
  const big = 'é'.repeat(1_500_000);
  for (const text of ['before', big, 'after']) await bus.publish([said(text)], PATIENT_MS);
  const { stored } = read();
  await until(isEmpty);

  expect(stored.map(({ length }) => length)).toEqual([6, big.length, 5]);
  expect((await bus.manager.streams.info('OBJ_gatehouse-overflow')).state.bytes).toBeLessThan(10_000);
});

it('refuses an event when the stream is full, and drops no older one', async () => {
  const { config } = await bus.manager.streams.info(INBOUND_STREAM);
  await bus.manager.streams.update(INBOUND_STREAM, { max_bytes: 10_000 });
  atEnd(() => bus.manager.streams.update(INBOUND_STREAM, { max_bytes: config.max_bytes }));
  await bus.publish([said('a'.repeat(6000))], PATIENT_MS);

  await expect(bus.publish([said('b'.repeat(6000))], 200)).rejects.toThrow(BrokerUnavailable);
  const { stored } = read();
  await until(isEmpty);
  expect(stored.map((text) => text[0])).toEqual(['a']);
});

it('keeps trying each event for its own patience while NATS is away', async () => {
  const link = await linkTo(url);
  const cutOff = await closedAtEnd(Bus.connect(link.url, silentLog));
  link.cut();
  await until(() => !cutOff.isConnected);

  const hasty = cutOff.publish([said('hasty')], 100);
  const patient = Promise.all(['1', '2'].map((text) => cutOff.publish([said(text)], PATIENT_MS)));
  patient.catch(() => undefined);
  await expect(hasty).rejects.toThrow(BrokerUnavailable);
  await expect(cutOff.publish([said('hasty too')], 100)).rejects.toThrow(BrokerUnavailable);
  link.mend();
  await patient;

  const { stored } = read();
  await until(isEmpty);
  expect(stored).toEqual(['1', '2']);
});
