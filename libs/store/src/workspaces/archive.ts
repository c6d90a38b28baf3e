import { BadInput, DEFAULT_WORKSPACE, type JsonObject, messageOf, toCleanJson } from '@gatehouse/core';
import pg from 'pg';
import { type Database, isBadData } from '../database.js';
import type { StoredWorkspace } from './registry.js';

const ROWS_AT_ONCE = 200;
const UNFINISHED = 'It was unfinished when its workspace was exported.';

interface Rules {
  order: string;
  /** What an export writes for these columns, in place of all that they hold. */
  reads?: Record<string, string>;
  /** What an import writes in these columns, as SQL over the file's row. */
  fills?: Record<string, string>;
  /** Columns that must name a row of that table, in the same workspace. */
  refers?: Record<string, string>;
  /** Columns that may name a row which is gone, but none of another workspace. */
  mentions?: Record<string, string>;
}

const unlessFinished = (column: string, value: string) =>
  `CASE WHEN finished_at IS NULL THEN ${value} ELSE ${column} END`;

const eachWithout = (list: string, keys: string) => `(
  SELECT coalesce(jsonb_agg(item - '{${keys}}'::text[] ORDER BY place), ${list})
  FROM jsonb_array_elements(nullif(${list}, 'null')) WITH ORDINALITY AS items (item, place))`;

// Whoever knows what names a file can fetch it, so that stays behind.
// Work that was under way ends here, so that no tool runs and no reply is sent a second time. What had failed
// has no address any more, and so cannot be tried again.
const RULES = {
  users: { order: 'created_at, id' },
  links: { order: 'created_at, realm, sender_id', refers: { user_id: 'users' } },
  connections: { order: 'name', fills: { revision: '(SELECT revision + 1 FROM registry)' } },
  threads: { order: 'id' },
  messages: {
    order: 'seq',
    reads: { attachments: eachWithout('attachments', 'ref') },
    fills: { reply_to: `'{}'` },
    refers: { thread_id: 'threads' },
  },
  turns: {
    order: 'seq',
    reads: { transcript: eachWithout('transcript', 'files,fileFaults,vendor') },
    fills: {
      steers: 'false',
      dropped: 'true',
      state: `CASE WHEN state IN ('queued', 'running', 'waiting') THEN 'cancelled' ELSE state END`,
      failure: unlessFinished('failure', `'${UNFINISHED}'`),
      finished_at: 'coalesce(finished_at, now())',
    },
    refers: { thread_id: 'threads', id: 'messages' },
    mentions: { merged_into: 'turns' },
  },
  deliveries: {
    order: 'seq',
    fills: {
      address: `'{}'`,
      details: `'{}'`,
      dropped: 'true',
      state: unlessFinished('state', `'failed'`),
      error: unlessFinished('error', `'${UNFINISHED}'`),
      finished_at: 'coalesce(finished_at, now())',
    },
    mentions: { thread_id: 'threads', message_id: 'messages' },
  },
  tickets: { order: 'number', mentions: { thread_id: 'threads' } },
  audit: { order: 'seq' },
} satisfies Record<string, Rules>;

export type ArchivedTable = keyof typeof RULES;
export type ArchivedRow = { table: ArchivedTable; row: JsonObject };
type Columns = Record<ArchivedTable, string[]>;

const TABLES = Object.entries(RULES) as [ArchivedTable, Rules][];

function insertInto(table: ArchivedTable, columns: string[]): string {
  const values = { ...Object.fromEntries(columns.map((name) => [name, name])), ...(RULES[table] as Rules).fills };
  return `
    INSERT INTO ${table} (workspace_id, ${Object.keys(values).join()})
    SELECT $1, ${Object.values(values).join()} FROM jsonb_populate_recordset(NULL::${table}, $2)`;
}

/** The folder's workspace is always there, and is free for as long as it has only an audit trail. */
async function claim(client: pg.PoolClient, { id, name, agent }: Omit<StoredWorkspace, 'granted'>): Promise<boolean> {
  if (id !== DEFAULT_WORKSPACE) {
    const create = 'INSERT INTO workspaces (id, name, agent) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING';
    return (await client.query(create, [id, name, toCleanJson(agent)])).rowCount === 1;
  }
  const used = ['users', 'connections', 'threads', 'tickets'].map(
    (table) => `SELECT FROM ${table} WHERE workspace_id = $1`,
  );
  return (await client.query(`${used.join(' UNION ALL ')} LIMIT 1`, [id])).rowCount === 0;
}

async function checkReferences(client: pg.PoolClient, workspace: string): Promise<void> {
  for (const [table, { refers = {}, mentions = {} }] of TABLES) {
    for (const [column, target] of Object.entries(refers)) {
      // As a difference of sets, which needs no statistics of rows that are not committed yet.
      const stray = `SELECT ${column} FROM ${table} WHERE workspace_id = $1 EXCEPT SELECT id FROM ${target} WHERE workspace_id = $1 LIMIT 1`;
      if ((await client.query(stray, [workspace])).rowCount)
        throw new BadInput(`A row of ${table} names one of ${target} that is not in the file.`);
    }
    for (const [column, target] of Object.entries(mentions)) {
      const foreign = `SELECT FROM ${target} WHERE workspace_id <> $1
                       AND id = ANY(ARRAY(SELECT ${column} FROM ${table} WHERE workspace_id = $1)) LIMIT 1`;
      if ((await client.query(foreign, [workspace])).rowCount)
        throw new BadInput(`A row of ${table} names one of ${target} in another workspace.`);
    }
  }
}

/** A whole workspace, out and in. Both take long, so they have a few connections of their own. */
export class Archive {
  private pool?: pg.Pool;

  constructor(private readonly database: Database) {}

  /** Rows as JSON text, all from one snapshot. */
  async *read(workspace: string, columns: Columns): AsyncGenerator<{ table: ArchivedTable; rows: string[] }> {
    using session = await this.begin('ISOLATION LEVEL REPEATABLE READ READ ONLY');
    const { client } = session;
    for (const [table, { order, reads }] of TABLES) {
      const fields = columns[table].map((name) => `${reads?.[name] ?? name} AS ${name}`);
      const row = `(SELECT to_json(r)::text FROM (SELECT ${fields.join()}) r)`;
      const select = `SELECT ${row} AS row FROM ${table} WHERE workspace_id = $1 ORDER BY ${order}`;
      await client.query(`DECLARE of_${table} CURSOR FOR ${select}`, [workspace]);
      for (;;) {
        const { rows } = await client.query<{ row: string }>(`FETCH ${ROWS_AT_ONCE} FROM of_${table}`);
        if (rows.length === 0) break;
        yield { table, rows: rows.map(({ row }) => row) };
      }
    }
  }

  /** In one transaction. Gives the number of rows by table, or nothing when the workspace is in use. */
  async write(
    workspace: Omit<StoredWorkspace, 'granted'>,
    columns: Columns,
    rows: AsyncIterable<ArchivedRow>,
    beforeCommit: () => Promise<void>,
  ): Promise<Record<string, number> | undefined> {
    using session = await this.begin('');
    const { client } = session;
    const { id } = workspace;
    const counts: Record<string, number> = {};
    const batch: ArchivedRow[] = [];
    const flush = async () => {
      const table = batch[0]?.table;
      if (!table) return;
      counts[table] = (counts[table] ?? 0) + batch.length;
      await client.query(insertInto(table, columns[table]), [id, toCleanJson(batch.splice(0).map(({ row }) => row))]);
    };
    try {
      if (!(await claim(client, workspace))) return undefined;
      for await (const each of rows) {
        if (batch.length === ROWS_AT_ONCE || batch[0]?.table !== each.table) await flush();
        batch.push(each);
      }
      await flush();
    } catch (error) {
      throw isBadData(error) ? new BadInput(`The file's rows cannot be stored: ${messageOf(error)}.`) : error;
    }
    await checkReferences(client, id);
    const lastTicket = 'SELECT coalesce(max(number), 0) FROM tickets WHERE workspace_id = $1';
    await client.query(`UPDATE workspaces SET tickets_filed = (${lastTicket}) WHERE id = $1`, [id]);
    await beforeCommit();
    await client.query('UPDATE registry SET revision = revision + 1; COMMIT');
    return counts;
  }

  /** Closing the connection rolls back whatever was not committed. A reader who stalls loses it. */
  private async begin(mode: string): Promise<{ client: pg.PoolClient } & Disposable> {
    this.pool ??= new pg.Pool({ connectionString: this.database.url, max: 2, connectionTimeoutMillis: 60_000 });
    const client = (await this.pool.connect()).on('error', () => undefined);
    const end = () => client.release(true);
    await client
      .query(`BEGIN ${mode}; SET LOCAL idle_in_transaction_session_timeout = '60s'`)
      .catch((error: unknown) => {
        end();
        throw error;
      });
    return { client, [Symbol.dispose]: end };
  }
}
