import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { envelopeOf, threadIdOf } from '@gatehouse/core';
import { until } from '@gatehouse/testing';
import { beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { atEnd, closedAtEnd, silentLog, startServer } from '../../../test/support/index.js';
import { Database, isBadData } from './database.js';
import type { Arrival } from './messages/admission.js';
import { migrate } from './migrations.js';
import { SWEEP_PAGE } from './sql.js';
import { Store } from './store.js';
import type { ClaimedTurn } from './turns/claim.js';

const HISTORY_TOKENS = 100;

let url: string;
let client: pg.Client;
let store: Store;

const sql = async (text: string, ...values: unknown[]) => (await client.query(text, values)).rows;
const newStore = async () => new Store(await closedAtEnd(new Database(url, silentLog)));

beforeAll(async () => {
  url = await startServer('database');
  store = await newStore();
  await migrate(store.database);
  client = new pg.Client(url);
  await client.connect();
  atEnd(() => client.end());
  // No claim counts as expired in a server's first seconds.
  await until(async () => (await sql(`SELECT now() > pg_postmaster_start_time() + interval '5 s' AS past`))[0].past);
});

beforeEach(() => sql('TRUNCATE threads, messages, turns, deliveries CASCADE'));

const idOf = (thread: string) => threadIdOf('chat', thread);

function arrival(key: string, text: string = randomUUID()): Arrival {
  const sender = { id: 'user', name: 'user' };
  const event = { platformId: text, thread: { key, isGroup: false }, sender, replyTo: {}, text, addressed: true };
  const envelope = envelopeOf('chat', { kind: 'message', ...event }) as Arrival['envelope'];
  return { envelope, depthOfInterest: 50, judge: () => ({ outcome: 'accepted', steers: true }) };
}

const claimTurn = async (thread: string, by = store) => (await by.turns.claim([idOf(thread)], HISTORY_TOKENS))[0]!;
const claimDelivery = async (thread: string, by = store) => (await by.deliveries.claim([idOf(thread)]))[0]!;

const progressOf = ({ id, attempt }: ClaimedTurn) => ({
  id,
  attempt,
  transcript: [],
  merged: [],
  inputTokens: 0,
  outputTokens: 0,
});

function answer(turn: ClaimedTurn, text: string, by = store) {
  const reply = { kind: 'reply', connection: 'chat', threadId: turn.threadId, address: {}, text } as const;
  return by.turns.stop({ ...progressOf(turn), state: 'answered', historyTokens: 10, deliveries: [reply] });
}

async function putInOutbox(thread: string, ...replies: string[]) {
  for (const reply of replies) {
    await store.messages.admit([arrival(thread)]);
    await answer(await claimTurn(thread), reply);
  }
}

describe('messages', () => {
  it('are stored once when replicas race, with their threads in opposite orders', async () => {
    const arrivals = Array.from({ length: 40 }, (_, index) => arrival(`t${index % 10}`));
    const other = await newStore();
    const verdicts = await Promise.all([store.messages.admit(arrivals), other.messages.admit(arrivals.toReversed())]);

    expect(verdicts.flat().filter(Boolean)).toHaveLength(40);
    expect(await sql('SELECT FROM turns')).toHaveLength(40);
  });

  it('are not failed by a bad one in their batch', async () => {
    const bad = arrival('t', 'bad');
    bad.envelope.id = 'no uuid';
    const admit = (one: Arrival) => store.messages.admit([one]).then(() => 'stored', isBadData);

    expect(await Promise.all([arrival('t', 'a'), bad, arrival('t', 'b')].map(admit))).toEqual([
      'stored',
      true,
      'stored',
    ]);
    expect(await sql('SELECT text FROM messages ORDER BY seq')).toEqual([{ text: 'a' }, { text: 'b' }]);
  });
});

describe('a turn', () => {
  it('is claimed by one of many runners, and the next only after it', async () => {
    await store.messages.admit([arrival('t', 'first'), arrival('t', 'second')]);
    const claimed = (await Promise.all([1, 2, 3, 4, 5, 6].map(() => claimTurn('t')))).filter(Boolean);
    expect(claimed.map(({ question }) => question.text)).toEqual(['first']);
    expect((await store.turns.sweep()).found).toEqual([]);

    await answer(claimed[0]!, 'done');
    expect((await claimTurn('t')).question.text).toBe('second');
  });

  it('is taken over once its claim has expired, and the stale runner then changes nothing', async () => {
    await store.messages.admit([arrival('t')]);
    const stale = await claimTurn('t');
    await sql(`UPDATE turns SET claimed_until = now() - interval '1 ms'`);
    expect((await store.turns.sweep()).found).toEqual([idOf('t')]);
    const fresh = await claimTurn('t');
    expect(fresh).toMatchObject({ id: stale.id, takeovers: 1 });

    const before = await sql('SELECT * FROM turns');
    expect(await store.turns.renew([stale])).toEqual([]);
    expect(await store.turns.checkpoint(progressOf(stale))).toBeUndefined();
    await answer(stale, 'stale');
    await store.turns.release(stale);
    expect(await sql('SELECT * FROM turns')).toEqual(before);

    await answer(fresh, 'fresh');
    await answer(fresh, 'repeated');
    expect(await sql('SELECT text FROM deliveries')).toEqual([{ text: 'fresh' }]);
  });

  it('is finished by its holder when a stale attempt shares the batch', async () => {
    await store.messages.admit([arrival('t')]);
    const stale = await claimTurn('t');
    await store.turns.release(stale);
    const fresh = await claimTurn('t');
    expect(fresh.takeovers).toBe(0);

    await Promise.all([answer(fresh, 'fresh'), answer(stale, 'stale')]);
    expect(await sql('SELECT text FROM deliveries')).toEqual([{ text: 'fresh' }]);
  });

  it('is found by a sweep however many threads wait', async () => {
    await store.messages.admit(Array.from({ length: SWEEP_PAGE + 5 }, (_, index) => arrival(`t${index}`)));
    const first = await store.turns.sweep();
    const second = await store.turns.sweep(first.next);
    expect([new Set([...first.found, ...second.found]).size, second.next]).toEqual([SWEEP_PAGE + 5, undefined]);
  });
});

describe('a delivery', () => {
  it('that is postponed holds back the later ones of its thread', async () => {
    await putInOutbox('t', 'first', 'second');
    await store.deliveries.postpone(await claimDelivery('t'), 3_600_000);
    expect([await claimDelivery('t'), (await store.deliveries.sweep()).found]).toEqual([undefined, []]);

    await sql('UPDATE deliveries SET due_at = now()');
    expect(await claimDelivery('t')).toMatchObject({ text: 'first', part: {} });
  });

  it('is taken over in doubt, with the parts that were sent, and the stale sender then changes nothing', async () => {
    await putInOutbox('t', 'reply');
    const stale = await claimDelivery('t');
    await store.deliveries.markSending({ ...stale, sentIds: ['part 1'] });
    expect(await claimDelivery('t')).toBeUndefined();
    await sql(`UPDATE deliveries SET due_at = now() - interval '1 ms'`);
    const fresh = await claimDelivery('t');
    expect(fresh).toMatchObject({ sentIds: ['part 1'], part: { doubt: 'no_answer' } });

    const before = await sql('SELECT * FROM deliveries');
    expect(await store.deliveries.markSending(stale)).toBe(false);
    expect(await store.deliveries.postpone(stale, 0)).toBe(false);
    expect(await store.deliveries.markFailed(stale, 'refused')).toBe(false);
    expect(await store.deliveries.markSent(stale)).toBe(false);
    expect(await sql('SELECT * FROM deliveries')).toEqual(before);
    expect(await store.deliveries.markSent(fresh)).toBe(true);
  });
});

it('reads few rows for a message in large tables, with plans that were made while they were empty', async () => {
  const ROWS = 20_000;
  const TABLES = ['threads', 'messages', 'turns', 'deliveries'];
  // New statistics would have the statements planned again.
  for (const table of TABLES) await sql(`ALTER TABLE ${table} SET (autovacuum_enabled = false)`);
  await sql('VACUUM ANALYZE');
  const measured = new Store(new Database(url, silentLog));
  async function passOneMessage() {
    const message = arrival('long');
    await measured.messages.admit([message]);
    await measured.turns.sweep();
    await measured.turns.release(await claimTurn('long', measured));
    const turn = await claimTurn('long', measured);
    await measured.turns.renew([turn]);
    await measured.turns.checkpoint(progressOf(turn));
    await answer(turn, 'reply', measured);
    await measured.messages.fateOf(message.envelope.id);
    await measured.deliveries.sweep();
    expect(await measured.deliveries.markSent(await claimDelivery('long', measured))).toBe(true);
  }
  await passOneMessage();

  // One thread has a long past, and another a long queue.
  const rows = `FROM generate_series(1, ${ROWS}) n, (VALUES ('${idOf('long')}'::uuid, now()), ('${idOf('queue')}', NULL)) v (thread, ended)`;
  await sql(`INSERT INTO threads SELECT gen_random_uuid(), 'default', 'chat', n, false ${rows}`);
  await sql(`
    INSERT INTO messages (id, workspace_id, thread_id, connection, platform_id, sender, in_group, text, reply_to, outcome, received_at)
    SELECT gen_random_uuid(), 'default', thread, 'chat', n, '{}', false, 'text', '{}', 'accepted', now() ${rows}`);
  await sql(`
    INSERT INTO turns (id, workspace_id, thread_id, sender_id, steers, state, history_tokens, finished_at)
    SELECT gen_random_uuid(), 'default', thread, 'user', true, CASE WHEN ended IS NULL THEN 'queued' ELSE 'answered' END,
           10 * (ended IS NOT NULL)::int, ended ${rows}`);
  await sql(`
    INSERT INTO deliveries (workspace_id, thread_id, connection, kind, address, text, state, finished_at)
    SELECT 'default', thread, 'chat', 'reply', '{}', 'text', CASE WHEN ended IS NULL THEN 'pending' ELSE 'sent' END, ended ${rows}`);

  const [{ pid }] = (await measured.database.query<{ pid: number }>({
    name: 'pid',
    text: 'SELECT pg_backend_pid() AS pid',
  })) as [{ pid: number }];
  await sql('SELECT pg_stat_reset()');
  await passOneMessage();
  await measured.messages.admit([arrival('queue')]);
  // A connection has reported its counts by the time that it is gone.
  await measured.database.close();
  await until(async () => (await sql('SELECT FROM pg_stat_activity WHERE pid = $1', pid)).length === 0);

  const reads = await sql(`
    SELECT relname AS name, seq_tup_read::int AS rows FROM pg_stat_user_tables
    UNION ALL SELECT indexrelname, idx_tup_read::int FROM pg_stat_user_indexes`);
  expect(reads.find(({ name }) => name === 'turns_history').rows).toBeGreaterThan(0);
  expect(reads.filter(({ rows }) => rows > ROWS / 4)).toEqual([]);
});

it("has the tables, columns, types and nullability that Prisma's schema declares", async () => {
  const TYPES: Record<string, string> = {
    String: 'text',
    Boolean: 'bool',
    Int: 'int4',
    BigInt: 'int8',
    Float: 'float8',
    DateTime: 'timestamp',
    Json: 'jsonb',
    Bytes: 'bytea',
    Unsupported: 'tsvector',
  };
  const schema = readFileSync(new URL('../schema.prisma', import.meta.url), 'utf8');
  const declared = [...schema.matchAll(/^model \w+ \{([^]*?)^\}/gm)].flatMap(([, body = '']) => {
    const table = /@@map\("(\w+)"\)/.exec(body)?.[1];
    return [...body.matchAll(/^ +(\w+) +(\w+)(\??)(.*)$/gm)].map(([, field, type = '', optional, attributes = '']) => {
      const column = /@map\("(\w+)"\)/.exec(attributes)?.[1] ?? field;
      const native = /@db\.(\w+)/.exec(attributes)?.[1]?.toLowerCase() ?? TYPES[type];
      return `${table}.${column} ${native}${optional}`;
    });
  });
  const migrated = await sql(`
    SELECT format('%s.%s %s%s', table_name, column_name, udt_name, CASE is_nullable WHEN 'YES' THEN '?' END) AS column
    FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'gatehouse_migrations'`);

  expect(declared.sort()).toEqual(migrated.map(({ column }) => column as string).sort());
});
