import type { Batcher, Entry, FileRef, JsonObject, NoticeName, Usage } from '@gatehouse/core';
import { type Approval, insertApprovals } from '../approvals/approval.js';
import type { Database } from '../database.js';
import { insertDeliveries, type NewDelivery } from '../deliveries/new-delivery.js';
import {
  BEFORE_EVERY_ID,
  byId,
  type Claim,
  pageOf,
  STILL_CLAIMED,
  type SweepPage,
  sweepSql,
  VALUES_OF_ROW,
  weightOf,
} from '../sql.js';
import { countTokens } from '../usage/budgets.js';
import { CLAIM_TURNS, CLAIMABLE, type ClaimedTurn, type Question, STEERS_OF_TURN } from './claim.js';
import { OPEN_TURN, TURN_CLAIM_END, type TurnEnd } from './states.js';

export interface TurnProgress extends Claim, Usage {
  transcript: Entry[];
  /** The steers that the transcript holds. */
  merged: string[];
}

/** A turn ends, or waits for a decision. Either way it frees its runner. */
export interface TurnStop extends TurnProgress {
  state: TurnEnd | 'waiting';
  /** The transcript's size in later turns' history. 0 leaves it out. */
  historyTokens: number;
  failure?: string;
  /** For a caller, who reads it from the turn. */
  reply?: string;
  replyFiles?: FileRef[];
  delivered?: ClaimedTurn['delivered'];
  deliveries: NewDelivery[];
  approvals?: Approval[];
}

/** What a running turn learns at a checkpoint. */
export interface TurnNews {
  interrupted: boolean;
  steers: Question[] | null;
}

type Save = TurnProgress & Partial<TurnStop>;

// A stop voids the claim, so that a repeated statement stores no second reply or request.
const SAVE = {
  name: 'save-turns',
  text: `
    WITH t AS (
      UPDATE turns
      SET (state, transcript, history_tokens, input_tokens, output_tokens, failure, reply, reply_files, delivered, attempt, claimed_until, finished_at) = (
        SELECT coalesce(v.state, 'running'), v.transcript, coalesce(v."historyTokens", 0), v."inputTokens", v."outputTokens",
               v.failure, v.reply, v."replyFiles", coalesce(v.delivered, turns.delivered), turns.attempt + (v.state IS NOT NULL)::int,
               CASE WHEN v.state IS NULL THEN ${TURN_CLAIM_END} END, CASE WHEN v.state <> 'waiting' THEN now() END
        FROM jsonb_to_record(${VALUES_OF_ROW}) AS v (state text, transcript jsonb, "historyTokens" int,
          "inputTokens" int, "outputTokens" int, failure text, reply text, "replyFiles" jsonb, delivered jsonb))
      WHERE ${STILL_CLAIMED}
      RETURNING id, id AS message_id, workspace_id, thread_id, seq, sender_id, steers, state, attempt, interrupted, input_tokens, output_tokens,
        ${VALUES_OF_ROW} -> 'merged' AS merged, ${VALUES_OF_ROW} -> 'deliveries' AS deliveries,
        ${VALUES_OF_ROW} -> 'approvals' AS approvals
    ), steer AS (
      SELECT jsonb_array_elements_text(merged)::uuid AS id, id AS turn FROM t
    ), merged AS (
      UPDATE turns SET state = 'merged', merged_into = (SELECT turn FROM steer WHERE steer.id = turns.id), finished_at = now()
      WHERE id = ANY(ARRAY(SELECT id FROM steer)) AND finished_at IS NULL
    ), told AS (${insertDeliveries('t')}
    ), spent AS (${countTokens('t')}
    ), asked AS (${insertApprovals('t')}
    ) SELECT id, attempt, interrupted, ${STEERS_OF_TURN} AS steers FROM t WHERE state = 'running'`,
};

// A locked row is skipped, not lost, so what is still held is read apart from what was renewed.
const RENEW = {
  name: 'renew-turns',
  text: `
    WITH renewed AS (
      UPDATE turns SET claimed_until = ${TURN_CLAIM_END}
      WHERE id = ANY(ARRAY(SELECT id FROM turns WHERE ${STILL_CLAIMED} FOR NO KEY UPDATE SKIP LOCKED))
      RETURNING id
    ) SELECT id, attempt, interrupted, id IN (SELECT id FROM renewed) AS renewed FROM turns WHERE ${STILL_CLAIMED}`,
};

const RELEASE = {
  name: 'release-turns',
  text: `UPDATE turns SET state = 'queued', attempt = attempt + 1, claimed_until = NULL WHERE ${STILL_CLAIMED}`,
};

// Only a turn that was asked for before the stop, so that a stop which comes late or twice ends no later one.
// The turn that carries out a decision is not its requester's to stop.
const ASK_TO_STOP = {
  name: 'ask-turn-to-stop',
  text: `
    UPDATE turns t SET interrupted = true, stop_notice = 'cancelled'
    WHERE id = (SELECT id FROM turns WHERE thread_id = $1 AND ${OPEN_TURN} ORDER BY seq LIMIT 1)
      AND finished_at IS NULL AND sender_id = coalesce($3, sender_id)
      AND (SELECT received_at <= to_timestamp($2::float8 / 1000) AND ($3 IS NULL OR outcome <> 'outcome')
           FROM messages WHERE id = t.id)
    RETURNING id`,
};

const STOP_NOTICE = { name: 'stop-notice', text: 'SELECT stop_notice AS notice FROM turns WHERE id = $1' };

// A turn that starts the thread afresh has an empty transcript, and so ends the search with nothing.
const REMOTE_BEFORE = {
  name: 'remote-before-turn',
  text: `
    SELECT t.transcript -> 0 -> 'remote' AS remote FROM messages m,
      LATERAL (SELECT transcript FROM turns WHERE id = m.id OFFSET 0) t
    WHERE m.thread_id = $1 AND m.seq < (SELECT seq FROM messages WHERE id = $2)
      AND (t.transcript -> 0 -> 'remote' IS NOT NULL OR t.transcript = '[]')
    ORDER BY m.seq DESC LIMIT 1`,
};

const SWEEP = {
  name: 'sweep-turns',
  text: sweepSql({ table: 'turns', open: OPEN_TURN, due: CLAIMABLE, found: 'thread_id' }),
};

/** Every write after `claim` is conditional on the claim, so a stale runner changes nothing. */
export class Turns {
  private readonly saves: Batcher<Save, TurnNews | undefined>;
  private readonly releases: Batcher<Claim>;

  constructor(private readonly database: Database) {
    this.saves = database.batcher(
      async (saves: Save[]) => {
        const rows = await database.query<TurnNews & Claim>(SAVE, ...byId(saves));
        const news = new Map(rows.map((row) => [row.id, row]));
        return saves.map(({ id, attempt }) => (news.get(id)?.attempt === attempt ? news.get(id) : undefined));
      },
      ({ transcript }) => weightOf(...transcript.map(({ text }) => text)),
    );
    this.releases = database.batcher((claims: Claim[]) => database.query<void>(RELEASE, ...byId(claims)));
  }

  /** Starts the oldest turn of each thread that has none running, or takes over one whose claim has expired. */
  async claim(threadIds: string[], historyTokens: number): Promise<ClaimedTurn[]> {
    const [row] = await this.database.query<{ claimed: ClaimedTurn[] | null }>(CLAIM_TURNS, threadIds, historyTokens);
    return row?.claimed ?? [];
  }

  /** Gives those that are still ours. */
  renew(claims: Claim[]): Promise<(Claim & { interrupted: boolean; renewed: boolean })[]> {
    return this.database.query(RENEW, ...byId(claims.map(({ id, attempt }) => ({ id, attempt }))));
  }

  /** Nothing when the turn is no longer ours. Its steers may include those that this very checkpoint merged. */
  checkpoint(progress: TurnProgress): Promise<TurnNews | undefined> {
    return this.saves.add(progress);
  }

  /** The turn's deliveries and requests commit with it. */
  async stop(stop: TurnStop): Promise<void> {
    await this.saves.add(stop);
  }

  /** Marks the thread's present turn, if it is this sender's or none is named. Gives its id, for the signal. */
  async askToStop({
    threadId,
    askedAt,
    senderId,
  }: {
    threadId: string;
    askedAt: number;
    senderId?: string;
  }): Promise<string | undefined> {
    const [turn] = await this.database.persist(() =>
      this.database.query<{ id: string }>(ASK_TO_STOP, threadId, askedAt, senderId),
    );
    return turn?.id;
  }

  /** Nothing for a turn that a newer message interrupted. */
  async stopNoticeOf(id: string): Promise<NoticeName | undefined> {
    const [turn] = await this.database.persist(() =>
      this.database.query<{ notice: NoticeName | null }>(STOP_NOTICE, id),
    );
    return turn?.notice ?? undefined;
  }

  /** Where the thread's last turn left its remote agent, whether or not that turn is in the history window. */
  async remoteBefore({ threadId, id }: ClaimedTurn): Promise<JsonObject | undefined> {
    const [turn] = await this.database.persist(() =>
      this.database.query<{ remote: JsonObject | null }>(REMOTE_BEFORE, threadId, id),
    );
    return turn?.remote ?? undefined;
  }

  /** Puts a turn back at the head of its thread, at no cost to it. */
  release({ id, attempt }: Claim): Promise<void> {
    return this.releases.add({ id, attempt });
  }

  /** Threads whose oldest turn is due and not moving. */
  async sweep(after = BEFORE_EVERY_ID): Promise<SweepPage<string>> {
    return pageOf(await this.database.query(SWEEP, after));
  }
}
