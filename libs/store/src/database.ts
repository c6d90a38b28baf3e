import { backoffMs, Batcher, codeOf, messageOf, pause } from '@gatehouse/core';
import type { Logger } from '@gatehouse/telemetry';
import pg from 'pg';
import type { PrismaClient } from './generated/client.js';

/** A statement of the hot path, prepared once on each connection. */
export interface Statement {
  name: string;
  text: string;
}

export type Query = <Row>(statement: Statement, ...values: unknown[]) => Promise<Row[]>;

const CONNECTION = { connectionTimeoutMillis: 5000, keepAlive: true, application_name: 'gatehouse' };

// A plan is made once, perhaps while a table is empty, and must hold when the table is large: so only index scans
// and nested loops. The last setting frees the locks of a process that froze inside a transaction.
const HOT_PATH_SETTINGS = `
  SET plan_cache_mode = force_generic_plan; SET jit = off; SET enable_seqscan = off; SET enable_bitmapscan = off;
  SET enable_hashjoin = off; SET enable_mergejoin = off; SET idle_in_transaction_session_timeout = '10s'`;

/** Postgres answered that the data is at fault: a bad value, a broken constraint or a limit. All else may pass. */
export function isBadData(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(22|23|54)/.test(codeOf(error) ?? '');
}

export class Database {
  private readonly pool: pg.Pool;
  private readonly closing = new AbortController();
  private client?: Promise<PrismaClient>;

  constructor(
    readonly url: string,
    private readonly log: Logger,
  ) {
    this.pool = new pg.Pool({
      ...CONNECTION,
      connectionString: url,
      max: 8,
      idleTimeoutMillis: 60_000,
      query_timeout: 20_000,
      pipeline: true,
      onConnect: (client) => client.query(HOT_PATH_SETTINGS) as unknown as void,
    });
    // A broken connection fails its queries, whose callers retry. Unheard, its event would end the process.
    this.pool.on('error', () => undefined).on('connect', (client) => client.on('error', () => undefined));
  }

  readonly query: Query = async (statement, ...values) => (await this.pool.query({ ...statement, values })).rows;

  /**
   * Queries that are started together share a round trip. The first joins BEGIN's, and `work` ends by calling
   * `commit` along with its last.
   */
  async transaction<T>(work: (query: Query, commit: () => Promise<unknown>) => Promise<T>): Promise<T> {
    const client = await this.pool.connect();
    try {
      const query: Query = async (statement, ...values) => (await client.query({ ...statement, values })).rows;
      const [, result] = await Promise.all([client.query('BEGIN'), work(query, () => client.query('COMMIT'))]);
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, whatever state it is in.
      client.release(true);
      throw error;
    }
  }

  /** Repeats a step that is safe to repeat for as long as Postgres is away. */
  async persist<T>(step: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await step();
      } catch (error) {
        if (isBadData(error) || this.closing.signal.aborted) throw error;
        this.log.warnSparingly({ error: messageOf(error) }, 'Postgres did not take a statement; trying again');
        await pause(backoffMs(failures, 50, 1000), this.closing.signal);
      }
    }
  }

  /** Group commit that outlasts an outage, and in which one bad row fails no other. */
  batcher<Item, Result = void>(flush: (items: Item[]) => Promise<Result[] | void>, weigh?: (item: Item) => number) {
    return new Batcher<Item, Result>((items) => this.persist(() => flush(items)), {
      limit: 250,
      weigh,
      blamesItem: isBadData,
    });
  }

  /** For ordinary queries. It loads on first use, and has connections of its own, with the usual planner. */
  prisma(): Promise<PrismaClient> {
    return (this.client ??= Promise.all([import('./generated/client.js'), import('@prisma/adapter-pg')]).then(
      ([{ PrismaClient }, { PrismaPg }]) =>
        new PrismaClient({ adapter: new PrismaPg({ ...CONNECTION, connectionString: this.url, max: 4 }) }),
    ));
  }

  async ping(): Promise<void> {
    await this.pool.query('SELECT 1');
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.pool.end(), this.client?.then((client) => client.$disconnect())]);
  }
}
