import type { Database } from '../database.js';
import type { DueThread } from '../deliveries/deliveries.js';
import { type Page, paged, type Paging } from '../paging.js';

export const FAILED_KINDS = ['turn', 'delivery', 'event'] as const;
export type FailedKind = (typeof FAILED_KINDS)[number];

export interface FailedItem {
  id: string;
  kind: FailedKind;
  key: bigint;
  connection: string | null;
  conversation: string | null;
  message: string | null;
  text: string;
  reason: string;
  failedAt: Date;
  canRetry: boolean;
}

/** Spelled as in the indexes. */
export const FAILED = `state = 'failed' AND NOT dropped`;

const ITEMS: Record<FailedKind, string> = {
  turn: `
    SELECT t.id, t.workspace_id, t.seq AS key, t.seq AS rank, m.connection, t.thread_id AS conversation, t.id AS message, left(m.text, 200) AS text,
      coalesce(t.failure, '') AS reason, t.finished_at AS "failedAt", m.caller IS NULL AND m.reply_to <> '{}' AS "canRetry"
    FROM turns t, LATERAL (SELECT * FROM messages WHERE id = t.id LIMIT 1) m WHERE ${FAILED}`,
  delivery: `
    SELECT id, workspace_id, seq AS key, seq AS rank, connection, thread_id AS conversation, message_id AS message, left(text, 200) AS text,
      coalesce(error, '') AS reason, finished_at AS "failedAt", address <> '{}' AS "canRetry"
    FROM deliveries WHERE ${FAILED}`,
  event: `
    SELECT id, workspace_id, (extract(epoch FROM created_at) * 1e6)::bigint AS key, created_at AS rank, awaits_connection AS connection,
      NULL::uuid AS conversation, NULL::uuid AS message, '' AS text, reason, created_at AS "failedAt", true AS "canRetry"
    FROM set_aside_events`,
};

const LOCK_THREAD = {
  name: 'lock-thread-of-turn',
  text: 'SELECT FROM threads WHERE id = (SELECT thread_id FROM turns WHERE id = $1) FOR NO KEY UPDATE',
};

// It goes to the end of its thread, and on from its transcript, which holds the result of every tool that ran.
// An empty answer is taken off that. One more pause gives its growing reply a new draft.
const RETRY_TURN = {
  name: 'retry-turn',
  text: `
    WITH t AS (
      UPDATE turns SET seq = DEFAULT, state = 'queued', retried = true, attempt = attempt + 1, takeovers = 0, steers = false,
        interrupted = false, nudged = false, stop_notice = NULL, failure = NULL, history_tokens = 0, started_at = NULL, finished_at = NULL,
        transcript = CASE WHEN transcript -> -1 ->> 'role' = 'assistant' THEN transcript - (-1) ELSE transcript END,
        delivered = jsonb_build_object('length', coalesce(delivered -> 'length', '0'), 'pauses', coalesce((delivered ->> 'pauses')::int, 0) + 1)
      WHERE id = $1 AND ${FAILED} RETURNING id
    ), awaited AS (UPDATE search_entries SET awaits_reply = true WHERE id = (SELECT id FROM t)
    ) SELECT FROM t`,
};

// At the end too, since its thread may be sending another. Parts that arrived are not sent again.
const RETRY_DELIVERY = {
  name: 'retry-delivery',
  text: `
    UPDATE deliveries SET seq = DEFAULT, state = 'pending', attempt = attempt + 1, due_at = now(), created_at = now(), part = '{}',
      sent_ids = CASE WHEN bounced THEN '[]' ELSE sent_ids END, bounced = false, error = NULL, finished_at = NULL
    WHERE id = $1 AND ${FAILED} RETURNING connection, thread_id AS "threadId"`,
};

/** Turns and deliveries that failed, and events that were set aside, until someone retries or drops them. */
export class FailedWork {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  async list(workspace: string, kind: FailedKind, paging: Paging): Promise<Page<FailedItem>> {
    const page = `($2::bigint IS NULL OR key < $2::bigint) ORDER BY rank DESC LIMIT ${paging.limit + 1}`;
    return paged(await this.select(kind, page, workspace, paging.after ?? null), paging, ({ key }) => key);
  }

  async countTurns(workspaceId: string): Promise<number> {
    const { turn } = await this.database.prisma();
    return turn.count({ where: { workspaceId, state: 'failed', dropped: false } });
  }

  async find(workspace: string, id: string): Promise<FailedItem | undefined> {
    const found = await Promise.all(FAILED_KINDS.map((kind) => this.select(kind, 'id = $2::uuid', workspace, id)));
    return found.flat()[0];
  }

  /** False when someone else came first. */
  retryTurn(id: string): Promise<boolean> {
    return this.database.transaction(async (query, commit) => {
      const [, retried] = await Promise.all([query(LOCK_THREAD, id), query(RETRY_TURN, id), commit()]);
      return retried.length > 0;
    });
  }

  async retryDelivery(id: string): Promise<DueThread | undefined> {
    return (await this.database.query<DueThread>(RETRY_DELIVERY, id))[0];
  }

  async payloadOf(id: string): Promise<string> {
    const { setAsideEvent } = await this.database.prisma();
    return Buffer.from((await setAsideEvent.findUnique({ where: { id } }))?.payload ?? []).toString();
  }

  /** Removes the empty message that stands for a set-aside event, which would make a retry count as a repeat. */
  async forgetStandIn(messageId: string): Promise<void> {
    const { message } = await this.database.prisma();
    await message.deleteMany({ where: { id: messageId, outcome: 'failed' } });
  }

  /** A turn or a delivery stays in its transcript. An event is deleted. */
  async drop({ id, kind }: Pick<FailedItem, 'id' | 'kind'>): Promise<void> {
    const { turn, delivery, setAsideEvent } = await this.database.prisma();
    const change = { where: { id, state: 'failed' }, data: { dropped: true } };
    if (kind === 'turn') await turn.updateMany(change);
    else if (kind === 'delivery') await delivery.updateMany(change);
    else await setAsideEvent.deleteMany({ where: { id } });
  }

  private async select(kind: FailedKind, condition: string, ...values: unknown[]): Promise<FailedItem[]> {
    const prisma = await this.database.prisma();
    const text = `SELECT *, '${kind}' AS kind FROM (${ITEMS[kind]}) item WHERE workspace_id = $1 AND ${condition}`;
    return prisma.$queryRawUnsafe<FailedItem[]>(text, ...values);
  }
}
