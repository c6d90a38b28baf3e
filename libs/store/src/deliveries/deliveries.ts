import { type Address, type Batcher, SEND_TIMEOUT_MS } from '@gatehouse/core';
import type { Database } from '../database.js';
import {
  BEFORE_EVERY_ID,
  byId,
  type Claim,
  expired,
  pageOf,
  STILL_CLAIMED,
  type SweepPage,
  sweepSql,
  VALUES_OF_ROW,
} from '../sql.js';
import { countSends } from '../usage/budgets.js';
import { type DeliveryContent, insertDeliveries, type NewDelivery } from './new-delivery.js';

/** A send starts within this long of its claim. */
export const SEND_START_MS = 2000;
/** By the end of a claim, then, a send that it covered has been answered or has timed out. */
export const DELIVERY_CLAIM_MS = SEND_START_MS + SEND_TIMEOUT_MS;

/** What has happened to the part that is next to be sent. */
export interface PartProgress {
  /** The last send may have arrived. */
  doubt?: 'no_answer' | 'server_error';
  /** How many of the channel's pace rules it has passed. */
  paced?: number;
  failures?: number;
  /** Sends that followed a doubt of either kind. */
  resends?: number;
  /** Those of them that followed no answer, with no way to ask. */
  blindResends?: number;
  /** It is due as soon as its thread has a message that is newer than this. */
  parkedAt?: string;
}

export interface DeliveryProgress extends Claim {
  /** The platform's id of each part that has been sent. */
  sentIds: string[];
  part: PartProgress;
  /** Sends that may have shown a part a second time. */
  repeats: number;
}

export type ClaimedDelivery = DeliveryProgress &
  DeliveryContent & {
    threadId: string;
    messageId: string | null;
    address: Address;
    text: string;
    createdAt: string;
    trace: string | null;
  };

export interface DueThread {
  connection: string;
  threadId: string;
}

interface Step extends DeliveryProgress {
  state: 'pending' | 'sending' | 'sent' | 'failed';
  dueInMs?: number;
  error?: string;
  deliveries?: NewDelivery[];
}

const OPEN = 'finished_at IS NULL';
const THEY_WROTE = `(SELECT stored_at FROM messages m WHERE m.thread_id = deliveries.thread_id ORDER BY seq DESC LIMIT 1)
  > (part ->> 'parkedAt')::timestamptz`;
const DUE = `(CASE
  WHEN state = 'sending' THEN ${expired('due_at')} WHEN due_at <= now() THEN true WHEN part ? 'parkedAt' THEN ${THEY_WROTE} END)`;

// The claim is also the mark before the first call: whoever finds it expired must doubt that part.
const CLAIM = {
  name: 'claim-deliveries',
  text: `
    WITH d AS (
      UPDATE deliveries
      SET state = 'sending', attempt = attempt + 1, due_at = now() + interval '${DELIVERY_CLAIM_MS} milliseconds',
          part = CASE state WHEN 'sending' THEN part || '{"doubt": "no_answer"}' ELSE part END
      WHERE id = ANY(ARRAY(
        SELECT id FROM deliveries
        WHERE id = ANY(ARRAY(
          SELECT (SELECT id FROM deliveries WHERE thread_id = thread AND ${OPEN} ORDER BY seq LIMIT 1)
          FROM unnest($1::uuid[]) thread))
        AND ${DUE} FOR NO KEY UPDATE SKIP LOCKED))
      RETURNING id, attempt, thread_id AS "threadId", kind, details, address, text, sent_ids AS "sentIds", part, repeats,
                message_id AS "messageId", created_at AS "createdAt", trace
    ) SELECT json_agg(d) AS claimed FROM d`,
};

// Any step but `sending` ends the claim.
const ADVANCE = {
  name: 'advance-deliveries',
  text: `
    WITH moved AS (
      UPDATE deliveries
      SET (state, attempt, due_at, sent_ids, part, repeats, error, finished_at) = (
        SELECT CASE WHEN v.state = 'sent' AND deliveries.bounced THEN 'failed' ELSE v.state END,
               deliveries.attempt + (v.state <> 'sending')::int,
               now() + coalesce(v."dueInMs", 0) * interval '1 millisecond', v."sentIds", v.part, v.repeats,
               coalesce(v.error, deliveries.error), CASE WHEN v.state IN ('sent', 'failed') THEN now() END
        FROM jsonb_to_record(${VALUES_OF_ROW})
          AS v (state text, "dueInMs" float8, "sentIds" jsonb, part jsonb, repeats int, error text))
      WHERE ${STILL_CLAIMED}
      RETURNING id, workspace_id, message_id, connection, sent_ids, finished_at,
        ${VALUES_OF_ROW} -> 'attempt' AS held, ${VALUES_OF_ROW} -> 'deliveries' AS deliveries
    ), spent AS (${countSends('moved')}
    ), told AS (${insertDeliveries('moved')}
    ) SELECT json_object_agg(id, held) AS moved FROM moved`,
};

// The word may come before the send has returned. Then the mark waits for it.
const BOUNCE = {
  name: 'bounce-delivery',
  text: `
    UPDATE deliveries SET bounced = true, error = $3, state = CASE state WHEN 'sent' THEN 'failed' ELSE state END
    WHERE id = $1 AND connection = $2 AND NOT bounced RETURNING id`,
};

const SWEEP = {
  name: 'sweep-deliveries',
  text: sweepSql({
    table: 'deliveries',
    open: OPEN,
    due: DUE,
    found: `json_build_object('connection', connection, 'threadId', thread_id)`,
  }),
};

/** The outbox. Each step after `claim` resolves to whether the claim still stood. */
export class Deliveries {
  private readonly steps: Batcher<Step, boolean>;

  constructor(private readonly database: Database) {
    this.steps = database.batcher(async (steps: Step[]) => {
      const [row] = await database.query<{ moved: Record<string, number> | null }>(ADVANCE, ...byId(steps));
      return steps.map(({ id, attempt }) => row?.moved?.[id] === attempt);
    });
  }

  /** Takes the oldest unfinished delivery of each thread, where it is due. */
  async claim(threadIds: string[]): Promise<ClaimedDelivery[]> {
    const [row] = await this.database.query<{ claimed: ClaimedDelivery[] | null }>(CLAIM, threadIds);
    return row?.claimed ?? [];
  }

  /** Saves the progress and renews the claim, before a call. */
  markSending(progress: DeliveryProgress, timeoutMs = SEND_TIMEOUT_MS): Promise<boolean> {
    return this.advance(progress, { state: 'sending', dueInMs: SEND_START_MS + timeoutMs });
  }

  postpone(progress: DeliveryProgress, dueInMs: number, error?: string): Promise<boolean> {
    return this.advance(progress, { state: 'pending', dueInMs, error });
  }

  markSent(progress: DeliveryProgress): Promise<boolean> {
    return this.advance(progress, { state: 'sent' });
  }

  markFailed(progress: DeliveryProgress, error: string, notice?: NewDelivery): Promise<boolean> {
    return this.advance(progress, { state: 'failed', error, deliveries: notice && [notice] });
  }

  /** The platform took a part with this key, and says that it failed. False when that is no news, or not of ours. */
  async bounce(connection: string, key: string, reason: string): Promise<boolean> {
    const id = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/.exec(key)?.[0];
    return (
      id !== undefined &&
      (await this.database.persist(() => this.database.query(BOUNCE, id, connection, reason))).length > 0
    );
  }

  /** Threads whose oldest delivery is due and not moving. */
  async sweep(after = BEFORE_EVERY_ID): Promise<SweepPage<DueThread>> {
    return pageOf(await this.database.query(SWEEP, after));
  }

  /** The platform's id of each part of a delivery that has been sent. */
  async sentIdsOf(id: string): Promise<string[]> {
    const prisma = await this.database.prisma();
    const delivery = await this.database.persist(() =>
      prisma.delivery.findUnique({ where: { id }, select: { sentIds: true } }),
    );
    return (delivery?.sentIds ?? []) as string[];
  }

  /** The first delivery that a message led to, once it has come to an end. */
  async endOf(threadId: string, messageId: string) {
    const prisma = await this.database.prisma();
    return prisma.delivery.findFirst({
      where: { threadId, messageId, finishedAt: { not: null } },
      orderBy: { seq: 'asc' },
      select: { state: true, error: true },
    });
  }

  /** What a thread has been sent, in the order of sending. Nothing when `after` is not among it. */
  async sentTo(threadId: string, page: { after?: string; size: number }) {
    const prisma = await this.database.prisma();
    const where = { threadId, finishedAt: { not: null } };
    if (page.after && (await prisma.delivery.count({ where: { ...where, id: page.after } })) === 0) return undefined;
    return prisma.delivery.findMany({
      where,
      select: { id: true, kind: true, text: true, details: true, finishedAt: true },
      orderBy: [{ finishedAt: 'asc' }, { seq: 'asc' }],
      take: page.size,
      ...(page.after && { cursor: { id: page.after }, skip: 1 }),
    });
  }

  private advance(
    { id, attempt, sentIds, part, repeats }: DeliveryProgress,
    { state, dueInMs, error, deliveries }: Omit<Step, keyof DeliveryProgress>,
  ): Promise<boolean> {
    return this.steps.add({ id, attempt, sentIds, part, repeats, state, dueInMs, error, deliveries });
  }
}
