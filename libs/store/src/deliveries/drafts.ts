import { type Batcher, type Capability, type TaskCard, toCleanJson } from '@gatehouse/core';
import type { Database } from '../database.js';
import { byId, type Claim, STILL_CLAIMED, VALUES_OF_ROW } from '../sql.js';
import { DELIVERY_CLAIM_MS } from './deliveries.js';

export interface OpenStream {
  /** How much of the text it holds. */
  length: number;
  startedAt: number;
  card?: TaskCard;
  isBroken?: boolean;
}

/** What the platform shows of a growing reply. */
export interface Shown {
  /** The start of the text, which earlier messages hold for good. */
  settled?: { messages: number; length: number; hash: string };
  /** The message that is growing. */
  current?: {
    id: string;
    /** Of what it shows. */
    hash: string;
    stream?: OpenStream;
  };
  /** A message may have been posted whose id we never learned. */
  isUnsure?: boolean;
  /** What the platform has refused for this reply. */
  without?: Capability[];
  typedAt?: number;
}

export interface ClaimedDraft extends Claim {
  shown: Shown;
}

interface Row extends ClaimedDraft {
  /** The last holder died during a call. */
  wasAbandoned: boolean;
  isBusy?: boolean;
}

interface Wanted {
  id: string;
  workspace: string;
  threadId?: string;
  version?: number;
}

// No draft overtakes an unsent reply of its thread, an older snapshot never follows a newer one, and a closed draft stays closed.
const CLAIM = {
  name: 'claim-drafts',
  text: `
    INSERT INTO drafts AS d (id, workspace_id, version, attempt, claimed_until)
    SELECT id, workspace, version, 1, now() + interval '${DELIVERY_CLAIM_MS} milliseconds'
    FROM json_to_recordset($1) AS w (id uuid, workspace text, "threadId" uuid, version bigint)
    WHERE (SELECT id FROM deliveries WHERE thread_id = w."threadId" AND finished_at IS NULL LIMIT 1) IS NULL ORDER BY id
    ON CONFLICT (id) DO UPDATE
      SET version = excluded.version, attempt = d.attempt + 1, claimed_until = excluded.claimed_until,
          shown = d.shown || jsonb_build_object('wasAbandoned', d.claimed_until IS NOT NULL)
      WHERE d.closed_at IS NULL AND d.version < excluded.version AND coalesce(d.claimed_until < now(), true)
    RETURNING id, attempt, shown - 'wasAbandoned' AS shown, shown @> '{"wasAbandoned": true}' AS "wasAbandoned"`,
};

const RELEASE = {
  name: 'release-drafts',
  text: `
    UPDATE drafts SET shown = ${VALUES_OF_ROW} -> 'shown', claimed_until = NULL
    WHERE ${STILL_CLAIMED} AND (closed_at IS NULL OR claimed_until > now())`,
};

const CLOSE = {
  name: 'close-drafts',
  text: `
    INSERT INTO drafts AS d (id, workspace_id, closed_at)
    SELECT id, workspace, now() FROM json_to_recordset($1) AS w (id uuid, workspace text) ORDER BY id
    ON CONFLICT (id) DO UPDATE SET closed_at = now()
    RETURNING id, attempt, shown, claimed_until <= now() AS "wasAbandoned", claimed_until > now() AS "isBusy"`,
};

/** A call whose end nobody saw leaves the same doubt as one that timed out. */
export function inDoubt(shown: Shown): Shown {
  const { current } = shown;
  if (!current) return { ...shown, isUnsure: true };
  return {
    ...shown,
    current: { ...current, hash: '', stream: current.stream && { ...current.stream, isBroken: true } },
  };
}

const draftOf = ({ id, attempt, shown, wasAbandoned }: Row): ClaimedDraft => ({
  id,
  attempt,
  shown: wasAbandoned ? inDoubt(shown) : shown,
});

/** Every call about a growing reply is made under a claim, so that none can land after the final answer. */
export class Drafts {
  private readonly claims: Batcher<Wanted, Row | undefined>;
  private readonly closings: Batcher<Wanted, Row | undefined>;
  private readonly releases: Batcher<ClaimedDraft>;

  constructor(database: Database) {
    const upsert = (statement: typeof CLAIM) => async (wanted: Wanted[]) => {
      const latest = new Map(wanted.map((each) => [each.id, each]));
      const rows = new Map(
        (await database.query<Row>(statement, toCleanJson([...latest.values()]))).map((row) => [row.id, row]),
      );
      return wanted.map((each) => (latest.get(each.id) === each ? rows.get(each.id) : undefined));
    };
    this.claims = database.batcher(upsert(CLAIM));
    this.closings = database.batcher(upsert(CLOSE));
    this.releases = database.batcher((drafts: ClaimedDraft[]) => database.query<void>(RELEASE, ...byId(drafts)));
  }

  async claim(wanted: Required<Wanted>): Promise<ClaimedDraft | undefined> {
    const row = await this.claims.add(wanted);
    return row && draftOf(row);
  }

  release(draft: ClaimedDraft): Promise<void> {
    return this.releases.add(draft);
  }

  /** Ends its growth, and gives what it shows for good. Nothing while a last call is under way. */
  async close(id: string, workspace: string): Promise<Shown | undefined> {
    const row = await this.closings.add({ id, workspace });
    return row && !row.isBusy ? draftOf(row).shown : undefined;
  }
}
