import type { Address, Batcher, Entry, Usage } from '@gatehouse/core';
import type { Database } from '../database.js';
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
import { CLAIM_TURNS, CLAIMABLE, type ClaimedTurn } from './claim.js';
import { OPEN_TURN, TURN_CLAIM_END, type TurnEnd } from './states.js';

export interface TurnEnding extends Claim, Usage {
  state: TurnEnd;
  transcript: Entry[];
  /** The transcript's size in later turns' history. 0 leaves it out. */
  historyTokens: number;
  /** The steers that the transcript holds. */
  merged: string[];
  failure?: string;
  /** The answer, or a notice. */
  reply: string;
  /** Absent where a caller reads the reply from the turn. */
  delivery?: { connection: string; address: Address };
}

// Ending a turn voids its claim, so that a repeated statement stores no second reply.
const FINISH = {
  name: 'finish-turns',
  text: `
    WITH done AS (
      UPDATE turns
      SET (state, transcript, history_tokens, input_tokens, output_tokens, failure, reply) = (
            SELECT v.state, v.transcript, v."historyTokens", turns.input_tokens + v."inputTokens",
                   turns.output_tokens + v."outputTokens", v.failure, CASE WHEN v.delivery IS NULL THEN v.reply END
            FROM jsonb_to_record(${VALUES_OF_ROW}) AS v (state text, transcript jsonb, "historyTokens" int,
              "inputTokens" int, "outputTokens" int, failure text, reply text, delivery jsonb)),
          attempt = attempt + 1, claimed_until = NULL, finished_at = now()
      WHERE ${STILL_CLAIMED}
      RETURNING id, workspace_id, thread_id, state, ${VALUES_OF_ROW} AS given
    ), steer AS (
      SELECT jsonb_array_elements_text(given -> 'merged')::uuid AS id, id AS turn FROM done
    ), merged AS (
      UPDATE turns SET state = 'merged', merged_into = (SELECT turn FROM steer WHERE steer.id = turns.id), finished_at = now()
      WHERE id = ANY(ARRAY(SELECT id FROM steer))
    )
    INSERT INTO deliveries (workspace_id, thread_id, message_id, connection, kind, address, text)
    SELECT workspace_id, thread_id, id, given #>> '{delivery,connection}',
           CASE state WHEN 'answered' THEN 'reply' ELSE 'notice' END, given #> '{delivery,address}', given ->> 'reply'
    FROM done WHERE given ? 'delivery'`,
};

// A locked row is skipped, not lost, so what is still held is read apart from what was renewed.
const RENEW = {
  name: 'renew-turns',
  text: `
    WITH renewed AS (
      UPDATE turns SET claimed_until = ${TURN_CLAIM_END}
      WHERE id = ANY(ARRAY(SELECT id FROM turns WHERE ${STILL_CLAIMED} FOR NO KEY UPDATE SKIP LOCKED))
      RETURNING id
    ) SELECT id, interrupted, id IN (SELECT id FROM renewed) AS renewed FROM turns WHERE ${STILL_CLAIMED}`,
};

const RELEASE = {
  name: 'release-turns',
  text: `UPDATE turns SET state = 'queued', attempt = attempt + 1, claimed_until = NULL WHERE ${STILL_CLAIMED}`,
};

const SWEEP = {
  name: 'sweep-turns',
  text: sweepSql({ table: 'turns', open: OPEN_TURN, due: CLAIMABLE, found: 'thread_id' }),
};

/** Every write after `claim` is conditional on the claim, so a stale runner changes nothing. */
export class Turns {
  private readonly endings: Batcher<TurnEnding>;
  private readonly releases: Batcher<Claim>;

  constructor(private readonly database: Database) {
    this.endings = database.batcher(
      (endings: TurnEnding[]) => database.query<void>(FINISH, ...byId(endings)),
      ({ reply }) => weightOf(reply),
    );
    this.releases = database.batcher((claims: Claim[]) => database.query<void>(RELEASE, ...byId(claims)));
  }

  /** Starts the oldest turn of each thread that has none running, or takes over one whose claim has expired. */
  async claim(threadIds: string[], historyTokens: number): Promise<ClaimedTurn[]> {
    const [row] = await this.database.query<{ claimed: ClaimedTurn[] | null }>(CLAIM_TURNS, threadIds, historyTokens);
    return row?.claimed ?? [];
  }

  /** Gives those that are still ours. */
  renew(claims: Claim[]): Promise<{ id: string; interrupted: boolean; renewed: boolean }[]> {
    return this.database.query(RENEW, ...byId(claims.map(({ id, attempt }) => ({ id, attempt }))));
  }

  /** The reply and its delivery commit with the turn's end. */
  finish(ending: TurnEnding): Promise<void> {
    return this.endings.add(ending);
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
