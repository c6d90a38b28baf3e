import { type Envelope, type InboundMessage, type Notice, toCleanJson } from '@gatehouse/core';
import type { Database } from '../database.js';
import { insertDeliveries, noticeTo } from '../deliveries/new-delivery.js';
import { OPEN_TURN } from '../turns/states.js';
import { type Budget, type Overdraft, overdraftsOf } from '../usage/budgets.js';

export type Refusal = 'not_allowed' | 'over_quota' | 'over_budget' | 'empty' | 'busy' | 'held' | 'failed';

/** A thread's unfinished turns. The oldest counts as running, whether or not a runner has claimed it yet. */
export interface ThreadLoad {
  current?: { turnId: string; senderId: string; awaitsDecision?: boolean; isOutcome?: boolean };
  waiting: number;
  /** People have taken the thread from the agent. */
  isPaused?: boolean;
}

export type Verdict =
  | { outcome: 'accepted'; steers?: boolean; interrupts?: string; notice?: Notice }
  | {
      outcome: Refusal | 'decision' | 'command' | 'said' | 'sent' | 'paused';
      notice?: Notice;
      startsAfresh?: boolean;
      speaker?: string;
    };

export interface Arrival {
  envelope: Envelope<InboundMessage>;
  /** The type of the channel on whose platform it was written. */
  provider?: string;
  /** Waiting turns are counted up to here. */
  depthOfInterest: number;
  budget?: Budget;
  /** Called with the thread locked. Pure, since a failed transaction is repeated. */
  judge(load: ThreadLoad, overdraft?: Overdraft): Verdict;
}

// The update never happens, but it locks the rows. One order for all keeps two batches from a deadlock.
const LOCK_THREADS = {
  name: 'lock-threads',
  text: `
    INSERT INTO threads (id, workspace_id, connection, key, is_group)
    SELECT * FROM json_to_recordset($1) AS t (id uuid, workspace text, connection text, key text, "isGroup" boolean)
    ORDER BY id
    ON CONFLICT (id) DO UPDATE SET is_group = excluded.is_group WHERE false`,
};

const READ_LOAD = {
  name: 'read-thread-load',
  text: `
    SELECT
      (SELECT json_agg(id) FROM messages WHERE id = ANY($1::uuid[])) AS known,
      (SELECT json_agg(id) FROM nonces WHERE id = ANY($1::uuid[])) AS erased,
      (SELECT json_agg(thread_id) FROM handoffs WHERE thread_id = ANY($2::uuid[])) AS paused,
      ${overdraftsOf('$4')} AS overdrafts,
      (SELECT json_object_agg(thread, json_build_object(
         'current', json_build_object('turnId', head.id, 'senderId', head.sender_id, 'awaitsDecision', head.awaits,
           'isOutcome', (SELECT outcome = 'outcome' FROM messages WHERE id = head.id)),
         'waiting', (SELECT count(*) FROM (
           SELECT FROM turns WHERE thread_id = thread AND ${OPEN_TURN} AND seq > head.seq LIMIT $3) behind)))
       FROM unnest($2::uuid[]) thread, LATERAL (
         SELECT id, sender_id, seq, state = 'waiting' AND NOT (nudged OR interrupted) AS awaits FROM turns
         WHERE thread_id = thread AND ${OPEN_TURN} ORDER BY seq LIMIT 1) head
      ) AS loads`,
};

const STORE = {
  name: 'store-messages',
  text: `
    WITH arrived AS (
      SELECT * FROM json_to_recordset($1) AS m (
        id uuid, workspace text, thread uuid, connection text, "platformId" text, sender jsonb, "inGroup" boolean,
        text text, context text, attachments jsonb, "replyTo" jsonb, caller jsonb, "receivedAt" float8,
        outcome text, steers boolean, interrupted boolean, deliveries jsonb, provider text, trace text, history jsonb)
    ), stored AS (
      INSERT INTO messages (id, workspace_id, thread_id, connection, platform_id, sender, in_group, text, context,
                            attachments, reply_to, caller, outcome, provider, trace, received_at)
      SELECT id, workspace, thread, connection, "platformId", sender, "inGroup", text, context,
             attachments, "replyTo", caller, outcome, provider, trace, to_timestamp("receivedAt" / 1000)
      FROM arrived
    ), queued AS (
      INSERT INTO turns (id, workspace_id, thread_id, sender_id, steers, interrupted, state, transcript, history_tokens, finished_at)
      SELECT id, workspace, thread, sender ->> 'id', steers, interrupted, CASE WHEN history IS NULL THEN 'queued' ELSE 'answered' END,
             history -> 'transcript', coalesce((history ->> 'tokens')::int, 0), CASE WHEN history IS NOT NULL THEN now() END
      FROM arrived WHERE outcome = 'accepted' OR history IS NOT NULL
    ), interrupted AS (
      UPDATE turns SET interrupted = true WHERE id = ANY($2::uuid[]) AND finished_at IS NULL
    ) ${insertDeliveries('(SELECT workspace AS workspace_id, id AS message_id, deliveries FROM arrived)')}`,
};

interface Found {
  known: string[] | null;
  erased: string[] | null;
  paused: string[] | null;
  overdrafts: Record<string, Overdraft> | null;
  loads: Record<string, ThreadLoad> | null;
}

function judgeInOrder(arrivals: Arrival[], found: Found | undefined): (Verdict | undefined)[] {
  const known = new Set([...(found?.known ?? []), ...(found?.erased ?? [])]);
  const told = new Set<string>();
  const loads = found?.loads ?? {};
  return arrivals.map((arrival) => {
    const { id, threadId, event } = arrival.envelope;
    if (known.has(id)) return undefined;
    known.add(id);
    const load = (loads[threadId] ??= { waiting: 0 });
    load.isPaused = found?.paused?.includes(threadId);
    const overdraft = found?.overdrafts?.[id];
    const verdict = arrival.judge(load, overdraft && { ...overdraft, isTold: overdraft.isTold || told.has(threadId) });
    if (verdict.outcome === 'over_budget') told.add(threadId);
    if (verdict.outcome !== 'accepted') return verdict;
    if (load.current) load.waiting++;
    else load.current = { turnId: id, senderId: event.sender.id };
    return verdict;
  });
}

const tokensOf = (text: string) => 1 + (Buffer.byteLength(text) >> 2);

// More than any window holds, so that history reaches no further back.
const END_OF_HISTORY = { transcript: [], tokens: 1e9 };

/** A turn that is over as it begins: it only changes what later turns are shown. */
function historyOf({ text, sender, thread, attachments = [] }: InboundMessage, verdict: Verdict) {
  if (verdict.outcome === 'paused') {
    const whole = [text, ...attachments.map(({ name }) => `[Sent a file: ${name ?? 'unnamed'}]`)].join('\n');
    return {
      transcript: [{ role: 'user', text: whole, speaker: thread.isGroup ? sender.name : undefined }],
      tokens: tokensOf(whole),
    };
  }
  // Some models take no history that begins with the assistant.
  if (verdict.outcome === 'sent')
    return {
      transcript: [
        { role: 'user', text: '[You wrote first.]' },
        { role: 'assistant', text },
      ],
      tokens: tokensOf(text),
    };
  if (verdict.outcome === 'said')
    return { transcript: [{ role: 'user', text, speaker: verdict.speaker ?? sender.name }], tokens: tokensOf(text) };
  return verdict.outcome === 'command' && verdict.startsAfresh ? END_OF_HISTORY : undefined;
}

function rowOf({ envelope, provider }: Arrival, verdict: Verdict, interrupted: Set<string>) {
  const { id, workspace, threadId, connection, receivedAt, caller, trace, event } = envelope;
  const accepted = verdict.outcome === 'accepted';
  // That a stranger wrote is on record. What they wrote is not.
  const kept = verdict.outcome !== 'not_allowed' && verdict.outcome !== 'failed';
  return {
    id,
    workspace,
    thread: threadId,
    connection,
    platformId: event.platformId,
    sender: event.sender,
    inGroup: event.thread.isGroup,
    text: kept ? event.text : '',
    context: kept ? event.context : undefined,
    attachments: kept && event.attachments?.length ? event.attachments : undefined,
    replyTo: event.replyTo,
    caller,
    receivedAt,
    provider,
    trace,
    history: historyOf(event, verdict),
    outcome: verdict.outcome,
    steers: accepted && verdict.steers === true,
    interrupted: interrupted.has(id),
    deliveries:
      verdict.notice && !caller
        ? [noticeTo({ connection, threadId, address: event.replyTo, trace }, verdict.notice)]
        : undefined,
  };
}

/** Stores messages with what their threads' policies make of them. A message that was stored before has no verdict. */
export function admitMessages(database: Database, arrivals: Arrival[]): Promise<(Verdict | undefined)[]> {
  const threads = new Map(
    arrivals.map(({ envelope: { threadId, workspace, connection, event } }) => [
      threadId,
      { id: threadId, workspace, connection, key: event.thread.key, isGroup: event.thread.isGroup },
    ]),
  );
  const ids = arrivals.map(({ envelope }) => envelope.id);
  const depth = arrivals.reduce((deepest, { depthOfInterest }) => Math.max(deepest, depthOfInterest), 0);
  const budgets = arrivals.flatMap(({ budget, envelope: { id, threadId: thread, connection, event } }) =>
    budget ? { ...budget, id, thread, connection, sender: event.sender.id } : [],
  );

  return database.transaction(async (query, commit) => {
    // The read is a statement of its own, so that it sees all that was committed before the locks were granted.
    const [, [found]] = await Promise.all([
      query(LOCK_THREADS, toCleanJson([...threads.values()])),
      query<Found>(READ_LOAD, ids, [...threads.keys()], depth, toCleanJson(budgets)),
    ]);
    const verdicts = judgeInOrder(arrivals, found);
    const interrupted = new Set(verdicts.flatMap((each) => (each?.outcome === 'accepted' && each.interrupts) || []));
    const rows = arrivals.flatMap((arrival, index) => {
      const verdict = verdicts[index];
      return verdict ? rowOf(arrival, verdict, interrupted) : [];
    });
    await Promise.all([query(STORE, toCleanJson(rows), [...interrupted]), commit()]);
    return verdicts;
  });
}
