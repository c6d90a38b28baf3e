import { Batcher, derivedId, workspaceOf } from '@gatehouse/core';
import type { Database } from '../database.js';

// Each batch also clears out more old nonces than it adds.
const SPEND = {
  name: 'spend-nonces',
  text: `
    WITH pruned AS (
      DELETE FROM nonces WHERE id = ANY(ARRAY(
        SELECT id FROM nonces WHERE expires_at < now() ORDER BY expires_at LIMIT 500 FOR UPDATE SKIP LOCKED))
    )
    INSERT INTO nonces (id, workspace_id, expires_at)
    SELECT id, workspace, now() + ms * interval '1 millisecond' FROM unnest($1::uuid[], $2::float8[], $3::text[]) AS n (id, ms, workspace) ORDER BY id
    ON CONFLICT DO NOTHING RETURNING id`,
};

interface Use {
  id: string;
  keepMs: number;
  workspace: string;
}

/** In Postgres, since a wiped Redis must not let a captured request be played again. */
export class Nonces {
  private readonly uses: Batcher<Use, boolean>;

  constructor(database: Database) {
    // Not retried: a repeat could not tell its own row from an earlier request's.
    const spend = async (uses: Use[]) => {
      const columns = [
        uses.map(({ id }) => id),
        uses.map(({ keepMs }) => keepMs),
        uses.map(({ workspace }) => workspace),
      ];
      const fresh = new Set((await database.query<{ id: string }>(SPEND, ...columns)).map(({ id }) => id));
      return uses.map(({ id }) => fresh.delete(id));
    };
    this.uses = new Batcher(spend, { limit: 250 });
  }

  /** False when it has been used before. */
  spend(connection: string, { nonce, keepMs }: { nonce: string; keepMs: number }): Promise<boolean> {
    return this.uses.add({ id: derivedId('nonce', connection, nonce), keepMs, workspace: workspaceOf(connection) });
  }
}
