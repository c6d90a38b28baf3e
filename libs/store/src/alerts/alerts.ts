import { toCleanJson } from '@gatehouse/core';
import type { Database } from '../database.js';

export interface ConnectionTrouble {
  kind: 'credentials' | 'silent';
  connection: string;
  cause: string;
}

export type Trouble = ConnectionTrouble | { kind: 'failed'; turns: number; deliveries: number; events: number };

/** How the key of each message that tells of a trouble starts. */
export const ALERT_KEY = 'alert:';

// A trouble that was told is remembered for a while after it ends, so that a connection which flaps is told of once.
const NOTE = {
  name: 'note-troubles',
  text: `
    WITH present AS (
      SELECT * FROM jsonb_to_recordset($1) AS p (key text, trouble jsonb, "afterMs" float8)
    ), ended AS (
      DELETE FROM alerts WHERE key NOT IN (SELECT key FROM present)
        AND CASE WHEN told THEN seen_at < now() - interval '10 minutes' ELSE trouble ->> 'kind' <> 'failed' END
    )
    INSERT INTO alerts (key, trouble, due_at)
    SELECT key, trouble, now() + "afterMs" * interval '1 millisecond' FROM present ORDER BY key
    ON CONFLICT (key) DO UPDATE SET trouble = excluded.trouble, seen_at = now()`,
};

const marked = (table: string, where: string) =>
  `UPDATE ${table} w SET alerted = true WHERE workspace_id = $1 AND ${where} AND NOT alerted AND (SELECT free FROM turn) RETURNING *`;

// What fails within a minute of an alert waits for the next. An alert that fails is never news itself.
const GATHER = {
  name: 'gather-failures',
  text: `
    WITH turn AS (
      SELECT NOT EXISTS (SELECT FROM alerts WHERE trouble ->> 'kind' = 'failed' AND due_at > now() - interval '1 minute') AS free
    ), t AS (${marked('turns', `state = 'failed'`)}
    ), d AS (${marked('deliveries', `state = 'failed'`)}
    ), e AS (${marked('set_aside_events', 'awaits_connection IS NULL')}
    ), counts AS (
      SELECT 'failed' AS kind, (SELECT count(*) FROM t) AS turns, (SELECT count(*) FROM e) AS events,
        (SELECT count(*) FROM d WHERE
          (SELECT platform_id LIKE 'say:${ALERT_KEY}%' FROM messages WHERE id = d.message_id) IS NOT TRUE) AS deliveries
    )
    INSERT INTO alerts (key, trouble) SELECT gen_random_uuid(), to_jsonb(counts) FROM counts WHERE turns + deliveries + events > 0`,
};

const UNTOLD = {
  name: 'untold-alerts',
  text: 'SELECT id, trouble FROM alerts WHERE NOT told AND due_at <= now() ORDER BY due_at',
};

const TOLD = { name: 'alert-told', text: 'UPDATE alerts SET told = true, seen_at = now() WHERE id = $1' };

/** Gives each trouble one id, whichever replica notices it. */
export class Alerts {
  constructor(private readonly database: Database) {}

  /** Takes all that is wrong with connections now, each with how long it must last. Gives what is yet to be told. */
  async review(
    workspace: string,
    present: { trouble: ConnectionTrouble; afterMs: number }[],
  ): Promise<{ id: string; trouble: Trouble }[]> {
    const keyed = present.map((each) => ({ ...each, key: `${each.trouble.kind}:${each.trouble.connection}` }));
    await this.database.query(NOTE, toCleanJson(keyed));
    await this.database.query(GATHER, workspace);
    return this.database.query(UNTOLD);
  }

  async markTold(id: string): Promise<void> {
    await this.database.query(TOLD, id);
  }
}
