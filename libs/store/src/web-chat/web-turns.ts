import { cleanText, type Entry, type FileRef } from '@gatehouse/core';
import type { Database } from '../database.js';
import { OPEN_TURN, type TurnState } from '../turns/states.js';

/** A message of a web conversation, with what came of it. */
export interface WebTurn {
  id: string;
  /** `outcome` brings word of a request for approval. Like `summary`, it has no question that a person wrote. */
  kind: 'accepted' | 'outcome' | 'summary';
  text: string;
  attachments: { name?: string; size?: number }[] | null;
  createdAt: Date;
  /** One that has been decided, and has yet to go on, is `queued`. */
  state: TurnState;
  mergedInto: string | null;
  compacted: boolean;
  /** Later turns are shown it. */
  remembered: boolean;
  transcript: Entry[] | null;
  reasoning: string | null;
  reply: string | null;
  replyFiles: FileRef[] | null;
  failure: string | null;
  inputTokens: number;
  outputTokens: number;
}

const LATEST = {
  name: 'latest-web-turns',
  text: `
    SELECT m.id, CASE WHEN m.caller ? 'summarises' THEN 'summary' ELSE m.outcome END AS kind, m.text, m.attachments,
      m.received_at AS "createdAt", t.merged_into AS "mergedInto", t.retired IS NOT NULL AS compacted,
      CASE WHEN t.state = 'waiting' AND (t.nudged OR t.interrupted) THEN 'queued' ELSE t.state END AS state,
      t.history_tokens > 0 AS remembered, t.transcript, t.reasoning, t.reply, t.reply_files AS "replyFiles", t.failure,
      t.input_tokens AS "inputTokens", t.output_tokens AS "outputTokens"
    FROM messages m, LATERAL (SELECT * FROM turns WHERE id = m.id LIMIT 1) t
    WHERE m.thread_id = $1 AND t.retired IS DISTINCT FROM 'replaced' ORDER BY m.seq DESC LIMIT $2`,
};

const PRESENT = `SELECT id FROM turns WHERE thread_id = $1 AND ${OPEN_TURN} ORDER BY seq LIMIT 1`;
const READ_PRESENT = { name: 'present-turn', text: PRESENT };
const OPEN_TO_STEERS = {
  name: 'open-turn-to-steers',
  text: `UPDATE turns SET steers = true WHERE id = (${PRESENT}) RETURNING id`,
};

// A summary stands for turns that are no longer read, so an edit leaves it.
const retire = (why: string, comparison: string, spared: string) => ({
  name: `retire-${why}-turns`,
  text: `
    UPDATE turns SET retired = '${why}', history_tokens = 0
    WHERE id = ANY(ARRAY(
      SELECT id FROM messages
      WHERE thread_id = $1 AND seq ${comparison} (SELECT seq FROM messages WHERE id = $2) AND NOT ${spared}))
    AND finished_at IS NOT NULL AND retired IS DISTINCT FROM 'replaced'
    RETURNING id, (SELECT history_tokens FROM turns earlier WHERE earlier.id = turns.id) AS tokens`,
});
const REPLACE = retire('replaced', '>=', `caller ? 'summarises'`);
const COMPACT = retire('compacted', '<=', 'false');

const RESTORE = {
  name: 'restore-turns',
  text: `
    UPDATE turns SET retired = NULL, history_tokens = was.tokens
    FROM json_to_recordset($1) AS was (id uuid, tokens int) WHERE turns.id = was.id`,
};

const ERASE = {
  name: 'erase-web-turns',
  text: `
    WITH said AS (DELETE FROM messages WHERE thread_id = $1 RETURNING id),
         granted AS (DELETE FROM grants WHERE thread_id = $1)
    DELETE FROM turns WHERE id = ANY(ARRAY(SELECT id FROM said))`,
};

const KEEP_REASONING = {
  name: 'keep-reasoning',
  text: `UPDATE turns SET reasoning = concat_ws(E'\\n\\n', reasoning, $3::text) WHERE id = $1 AND attempt = $2`,
};

/** A thread's turns, as its owner in the web chat sees and changes them. */
export class WebTurns {
  constructor(private readonly database: Database) {}

  /** Oldest first. */
  async latest(threadId: string, count: number): Promise<WebTurn[]> {
    return (await this.database.query<WebTurn>(LATEST, threadId, count)).reverse();
  }

  /** The id of the turn that runs, waits or is next. */
  async present(threadId: string): Promise<string | undefined> {
    return (await this.database.query<{ id: string }>(READ_PRESENT, threadId))[0]?.id;
  }

  /** Lets the present turn take in steers, whatever policy it began under. False when there is none. */
  async openToSteers(threadId: string): Promise<boolean> {
    return (await this.database.query(OPEN_TO_STEERS, threadId)).length > 0;
  }

  /** Gives the function that undoes it. */
  async replaceFrom(threadId: string, turnId: string): Promise<() => Promise<unknown>> {
    const replaced = await this.database.query(REPLACE, threadId, turnId);
    return () => this.database.query(RESTORE, JSON.stringify(replaced));
  }

  async compactThrough(threadId: string, turnId: string): Promise<void> {
    await this.database.query(COMPACT, threadId, turnId);
  }

  async erase(threadId: string): Promise<void> {
    await this.database.query(ERASE, threadId);
  }

  async keepReasoning({ id, attempt }: { id: string; attempt: number }, text: string): Promise<void> {
    await this.database.query(KEEP_REASONING, id, attempt, cleanText(text));
  }
}
