import { cleanText, type Sender, toCleanJson } from '@gatehouse/core';
import type { Database } from '../database.js';
import { insertDeliveries, type NewDelivery } from '../deliveries/new-delivery.js';
import { OPEN_TURN } from '../turns/states.js';

export interface Pause {
  threadId: string;
  /** The name of whoever takes the thread. Absent where the agent asks for a person. */
  takenBy?: string;
  reason?: string;
  resumeAfterMs: number;
}

export interface Handoff {
  threadId: string;
  takenBy: string | null;
  reason: string | null;
  pausedAt: Date;
  resumesAt: Date;
}

/** A handoff of which staff have yet to hear, or whose time has run out. */
export interface DueHandoff {
  threadId: string;
  workspace: string;
  connection: string;
  reason: string | null;
  isOver: boolean;
  /** The last thing that the agent was asked. */
  messageId: string | null;
  sender: Sender | null;
}

const lastMessage = (thread: string, outcomes: string, columns: string) =>
  `(SELECT ${columns} FROM messages WHERE thread_id = ${thread} AND outcome IN (${outcomes}) ORDER BY seq DESC LIMIT 1)`;

// Each word from staff starts the wait again.
const RESUMES_AT = `(greatest(h.paused_at, ${lastMessage('h.thread_id', `'said', 'accepted'`, `CASE outcome WHEN 'said' THEN stored_at END`)})
  + h.resume_after_ms * interval '1 millisecond')`;

const unanswered = (thread: string) =>
  lastMessage(thread, `'paused', 'said', 'accepted'`, `CASE outcome WHEN 'paused' THEN id END`);

const LOCK = { name: 'lock-thread', text: 'SELECT FROM threads WHERE id = $1 FOR NO KEY UPDATE' };

// Questions that still wait become history, as later ones will. The turn that carries out a decision is left alone.
const PAUSE = {
  name: 'pause-thread',
  text: `
    WITH paused AS (
      INSERT INTO handoffs AS h (thread_id, workspace_id, taken_by, reason, resume_after_ms)
      SELECT id, workspace_id, $2, $3, $4 FROM threads WHERE id = $1
      ON CONFLICT (thread_id) DO UPDATE
        SET taken_by = coalesce(excluded.taken_by, h.taken_by), reason = coalesce(excluded.reason, h.reason),
            paused_at = now(), resume_after_ms = excluded.resume_after_ms
    ), shelved AS (
      UPDATE turns t SET state = 'answered', finished_at = now(), (transcript, history_tokens) = (
        SELECT jsonb_build_array(jsonb_strip_nulls(jsonb_build_object(
                 'role', 'user', 'text', text, 'speaker', CASE WHEN in_group THEN sender ->> 'name' END))),
               1 + octet_length(text) / 4
        FROM messages WHERE id = t.id)
      WHERE thread_id = $1 AND ${OPEN_TURN} AND state = 'queued' AND transcript IS NULL
      RETURNING id
    ), marked AS (
      UPDATE messages SET outcome = 'paused' WHERE id = ANY(ARRAY(SELECT id FROM shelved))
    )
    UPDATE turns t SET interrupted = true, stop_notice = 'handedOff'
    WHERE $2 IS NOT NULL AND thread_id = $1 AND ${OPEN_TURN} AND id <> ALL(ARRAY(SELECT id FROM shelved))
      AND (SELECT outcome = 'accepted' FROM messages WHERE id = t.id)
    RETURNING id`,
};

// The new place puts the question behind whatever has started since.
const RESUME = {
  name: 'resume-thread',
  text: `
    WITH ended AS (
      DELETE FROM handoffs h WHERE thread_id = $1 AND (NOT $3 OR ${RESUMES_AT} <= now()) RETURNING thread_id
    ), asked AS (
      UPDATE messages SET outcome = 'accepted' WHERE $2 AND id = (SELECT ${unanswered('ended.thread_id')} FROM ended) RETURNING id
    ), queued AS (
      UPDATE turns SET state = 'queued', seq = DEFAULT, transcript = NULL, history_tokens = 0, interrupted = false, finished_at = NULL
      WHERE id = (SELECT id FROM asked)
    ) SELECT FROM ended`,
};

const DUE = {
  name: 'due-handoffs',
  text: `
    SELECT thread_id AS "threadId", workspace_id AS workspace, reason, ${RESUMES_AT} <= now() AS "isOver",
           (SELECT connection FROM threads WHERE id = h.thread_id), m.id AS "messageId", m.sender
    FROM handoffs h LEFT JOIN LATERAL ${lastMessage('h.thread_id', `'paused', 'accepted'`, 'id, sender')} m ON true
    WHERE (paused_at + resume_after_ms * interval '1 millisecond' <= now() AND ${RESUMES_AT} <= now())
       OR (NOT called AND (taken_by IS NULL OR ${unanswered('h.thread_id')} IS NOT NULL))
    LIMIT 200`,
};

const CALL = {
  name: 'call-staff',
  text: `
    WITH called AS (
      UPDATE handoffs SET called = true WHERE thread_id = $1 AND NOT called
      RETURNING workspace_id, $2::uuid AS message_id, $3::jsonb AS deliveries
    ) ${insertDeliveries('called')}`,
};

const LIST = {
  name: 'list-handoffs',
  text: `
    SELECT thread_id AS "threadId", taken_by AS "takenBy", reason, paused_at AS "pausedAt", ${RESUMES_AT} AS "resumesAt"
    FROM handoffs h WHERE workspace_id = $1 AND thread_id = coalesce($2, thread_id) ORDER BY paused_at LIMIT 1000`,
};

/** Threads in which the agent is silent. Each change takes the thread's lock, as the storing of a message does. */
export class Handoffs {
  constructor(private readonly database: Database) {}

  /** Safe to repeat. Gives the turns that are to stop, which are none where the agent itself asks. */
  async pause({ threadId, takenBy, reason, resumeAfterMs }: Pause): Promise<string[]> {
    const [by, why] = [takenBy, reason].map((text) => text && cleanText(text));
    const stopped = await this.locked<{ id: string }>(PAUSE, threadId, by, why, resumeAfterMs);
    return stopped.map(({ id }) => id);
  }

  /** False when it was not paused. With `answer`, a last message that staff have not answered gets a turn. */
  async resume(threadId: string, { answer = false, onlyIfOver = false } = {}): Promise<boolean> {
    return (await this.locked(RESUME, threadId, answer, onlyIfOver)).length > 0;
  }

  due(): Promise<DueHandoff[]> {
    return this.database.query(DUE);
  }

  /** Only the first call of a handoff is sent. It belongs to the message, and so is erased with it. */
  async call({ threadId, messageId }: DueHandoff, deliveries: NewDelivery[]): Promise<void> {
    await this.database.query(CALL, threadId, messageId, toCleanJson(deliveries));
  }

  /** Oldest first. */
  list(workspace: string, threadId?: string): Promise<Handoff[]> {
    return this.database.query(LIST, workspace, threadId);
  }

  private locked<Row>(statement: typeof LOCK, threadId: string, ...values: unknown[]): Promise<Row[]> {
    return this.database.transaction(async (query, commit) => {
      const [, rows] = await Promise.all([query(LOCK, threadId), query<Row>(statement, threadId, ...values), commit()]);
      return rows;
    });
  }
}
