import type { Address, Attachment, Caller, Entry, Sender, Usage } from '@gatehouse/core';
import { type Claim, expired } from '../sql.js';
import { OPEN_TURN, TURN_CLAIM_END } from './states.js';

/** What someone wrote. */
export interface Question {
  id: string;
  sender: Sender;
  inGroup: boolean;
  text: string;
  context: string | null;
  attachments: Attachment[] | null;
  caller: Caller | null;
  /** Since it was stored, when this was read. */
  ageMs: number;
  receivedAt: number;
  trace: string | null;
}

export interface ClaimedTurn extends Claim {
  threadId: string;
  connection: string;
  replyTo: Address;
  question: Question;
  /** Waiting messages that are to join this turn. */
  steers: Question[] | null;
  interrupted: boolean;
  /** How often a runner died holding it. */
  takeovers: number;
  /** As of the last checkpoint. */
  transcript: Entry[] | null;
  usage: Usage;
  /** How much of its text went out before it paused, and how often it has paused. */
  delivered: { length: number; pauses: number } | null;
  /** One transcript for each earlier turn, newest first. */
  history: Entry[][] | null;
}

export const CLAIMABLE = `(CASE state
  WHEN 'queued' THEN true WHEN 'running' THEN ${expired('claimed_until')} WHEN 'waiting' THEN nudged OR interrupted END)`;

const QUESTION = `json_build_object(
  'id', m.id, 'sender', m.sender, 'inGroup', m.in_group, 'text', m.text, 'context', m.context, 'caller', m.caller,
  'receivedAt', date_part('epoch', m.received_at) * 1000, 'trace', m.trace,
  'ageMs', date_part('epoch', now() - m.stored_at) * 1000, 'attachments', m.attachments)`;

// A steer waits as a queued turn. So one that no checkpoint picks up is simply the next turn.
export const STEERS_OF_TURN = `CASE WHEN t.steers THEN (
  SELECT json_agg((SELECT ${QUESTION} FROM messages m WHERE m.id = s.id) ORDER BY s.seq)
  FROM (SELECT id, seq FROM turns
        WHERE thread_id = t.thread_id AND ${OPEN_TURN} AND seq > t.seq AND steers AND sender_id = t.sender_id
        ORDER BY seq LIMIT 100) s) END`;

const turnBefore = (seq: string, tokens: string) => `
  SELECT seq, transcript, ${tokens} + history_tokens AS tokens FROM turns
  WHERE thread_id = t.thread_id AND history_tokens > 0 AND seq < ${seq} ORDER BY seq DESC LIMIT 1`;

// Walks back until the window is full, so the thread's length does not matter.
const HISTORY_OF_TURN = `(
  WITH RECURSIVE earlier AS (
    (${turnBefore('t.seq', '0')})
    UNION ALL SELECT previous.* FROM earlier, LATERAL (${turnBefore('earlier.seq', 'earlier.tokens')}) previous
    WHERE earlier.tokens < $2::int
  ) SELECT json_agg(transcript) FROM earlier WHERE tokens <= $2 OR (tokens = (SELECT tokens FROM earlier LIMIT 1) AND $2 > 0))`;

// Whoever holds a skipped row's lock is running the turn, or wakes its thread afterwards.
export const CLAIM_TURNS = {
  name: 'claim-turns',
  text: `
    WITH t AS (
      UPDATE turns
      SET state = 'running', attempt = attempt + 1, takeovers = takeovers + (state = 'running')::int,
          nudged = false, claimed_until = ${TURN_CLAIM_END}, started_at = coalesce(started_at, now())
      WHERE id = ANY(ARRAY(
        SELECT id FROM turns
        WHERE id = ANY(ARRAY(
          SELECT (SELECT id FROM turns WHERE thread_id = thread AND ${OPEN_TURN} ORDER BY seq LIMIT 1)
          FROM unnest($1::uuid[]) thread))
        AND ${CLAIMABLE} FOR NO KEY UPDATE SKIP LOCKED))
      RETURNING id, thread_id, seq, sender_id, steers, attempt, takeovers, interrupted, transcript, delivered, input_tokens, output_tokens
    )
    SELECT json_agg((
      SELECT json_build_object(
        'id', t.id, 'attempt', t.attempt, 'threadId', t.thread_id, 'connection', m.connection, 'replyTo', m.reply_to,
        'question', ${QUESTION}, 'steers', ${STEERS_OF_TURN}, 'interrupted', t.interrupted, 'takeovers', t.takeovers,
        'transcript', t.transcript, 'delivered', t.delivered, 'history', ${HISTORY_OF_TURN},
        'usage', json_build_object('inputTokens', t.input_tokens, 'outputTokens', t.output_tokens))
      FROM messages m WHERE m.id = t.id)) AS claimed
    FROM t`,
};
