import { type Batcher, type Entry, toCleanJson } from '@gatehouse/core';
import { type AuditEntry, insertAudit } from '../audit/audit.js';
import type { Database } from '../database.js';
import { insertDeliveries, type NewDelivery } from '../deliveries/new-delivery.js';
import type { Prisma } from '../generated/client.js';
import type { Approval } from './approval.js';
import type { NewGrant } from './grants.js';

export interface ApprovalChange {
  /** As it is to be, with the revision that was read. */
  approval: Approval;
  deliveries: NewDelivery[];
  grant?: NewGrant;
  audit?: AuditEntry;
  /** Brings the outcome to a thread that the request does not hold. `call` is the tool call's place in it. */
  outcomeTurn?: { id: string; call: string; text: string; transcript: Entry[] };
}

// One conditional update, and what follows from it. A new turn takes its place under the thread's lock, like any other.
const CHANGE = {
  name: 'change-approval',
  text: `
    WITH v AS (
      SELECT * FROM jsonb_to_record($2) AS v (code text, input text, edited boolean, prompts jsonb, votes jsonb,
        outcome text, revision int, "askedAt" timestamptz, "turnId" uuid)
    ), changed AS (
      UPDATE approvals
      SET (code, input, edited, prompts, votes, outcome, asked_at, closed_at) = (
            SELECT code, input, edited, prompts, votes, outcome, "askedAt", CASE WHEN outcome IS NOT NULL THEN now() END FROM v),
          turn_id = coalesce(($5::jsonb ->> 'id')::uuid, turn_id), call = coalesce($5 ->> 'call', call), revision = revision + 1
      WHERE id = $1 AND revision = (SELECT revision FROM v)
        AND (expires_at > now() OR (SELECT outcome IN ('expired', 'void') FROM v))
      RETURNING workspace_id, thread_id, turn_id, turn_id AS message_id, outcome, holds_thread, $3::jsonb AS deliveries
    ), told AS (${insertDeliveries('changed')}
    ), audited AS (${insertAudit(`(SELECT $6::jsonb FROM changed)`)}
    ), granted AS (
      INSERT INTO grants (id, workspace_id, person, tool, thread_id, granted_by)
      SELECT g.id, workspace_id, person, tool, "threadId", "grantedBy"
      FROM changed, jsonb_to_record($4) AS g (id uuid, person text, tool text, "threadId" uuid, "grantedBy" text)
      WHERE $4 IS NOT NULL ON CONFLICT DO NOTHING
    ), nudged AS (
      UPDATE turns SET nudged = true WHERE id = (SELECT turn_id FROM changed WHERE holds_thread AND outcome IS NOT NULL)
    ), thread AS (
      SELECT id FROM threads WHERE id = (SELECT thread_id FROM changed WHERE $5 IS NOT NULL) FOR NO KEY UPDATE
    ), message AS (
      INSERT INTO messages (id, workspace_id, thread_id, connection, platform_id, sender, in_group, text, reply_to,
                            caller, outcome, trace, received_at)
      SELECT ($5 ->> 'id')::uuid, workspace_id, thread.id, connection, 'approval:' || $1, sender, in_group, $5 ->> 'text',
             reply_to, caller, 'outcome', trace, now()
      FROM thread, messages WHERE messages.id = (SELECT "turnId" FROM v)
      RETURNING id, workspace_id, thread_id, sender
    ), turn AS (
      INSERT INTO turns (id, workspace_id, thread_id, sender_id, steers, transcript)
      SELECT id, workspace_id, thread_id, sender ->> 'id', false, $5 -> 'transcript' FROM message
    ) SELECT FROM changed`,
};

const RESERVE = {
  name: 'reserve-approval-numbers',
  text: `
    SELECT nextval('approval_numbers')::float8 AS number, (SELECT key FROM threads WHERE id = thread) AS "threadKey"
    FROM unnest($1::uuid[]) thread`,
};

const OVERDUE = {
  name: 'overdue-approvals',
  text: `SELECT id FROM approvals WHERE outcome IS NULL AND expires_at <= now() ORDER BY expires_at LIMIT 200`,
};

interface Reserved {
  number: number;
  threadKey: string;
}

const orNull = (value: unknown) => (value === undefined ? null : toCleanJson(value));

export class Approvals {
  private readonly reservations: Batcher<string, Reserved>;

  constructor(private readonly database: Database) {
    this.reservations = database.batcher((threadIds: string[]) => database.query<Reserved>(RESERVE, threadIds));
  }

  /** A number that no request has had, and the thread's key. The request itself is stored with its turn's pause. */
  reserve(threadId: string): Promise<Reserved> {
    return this.reservations.add(threadId);
  }

  /** False, with nothing changed, when another change came first or the request has expired. */
  async change({ approval, deliveries, grant, outcomeTurn, audit }: ApprovalChange): Promise<boolean> {
    const values = [approval, deliveries, grant, outcomeTurn, audit && [audit]].map(orNull);
    return (await this.database.query(CHANGE, approval.id, ...values)).length > 0;
  }

  async find(where: { id: string } | { code: string }): Promise<Approval | undefined> {
    return (await this.list(where))[0];
  }

  ofTurn(turnId: string): Promise<Approval[]> {
    return this.list({ turnId });
  }

  open(
    where: Pick<
      Prisma.ApprovalWhereInput,
      'workspaceId' | 'connection' | 'threadId' | 'holdsThread' | 'tool' | 'toolVersion'
    > = {},
    take?: number,
  ) {
    return this.list({ ...where, outcome: null }, { take });
  }

  /** Every open request that a thread has been shown, or else the last that it was shown. */
  async shownIn(threadId: string, before: Date): Promise<Approval[]> {
    const where = { prompts: { array_contains: [{ threadId }] }, askedAt: { lte: before } };
    const open = await this.list({ ...where, outcome: null });
    return open.length > 0 ? open : this.list(where, { take: -1 });
  }

  async overdue(): Promise<Approval[]> {
    const rows = await this.database.query<{ id: string }>(OVERDUE);
    return rows.length === 0 ? [] : this.list({ id: { in: rows.map(({ id }) => id) } });
  }

  /** Oldest first. */
  private async list(where: Prisma.ApprovalWhereInput, page: { take?: number } = {}): Promise<Approval[]> {
    const prisma = await this.database.prisma();
    const rows = await prisma.approval.findMany({ where, orderBy: [{ askedAt: 'asc' }, { call: 'asc' }], ...page });
    return rows as unknown as Approval[];
  }
}
