import { type Batcher, type JsonObject, toCleanJson } from '@gatehouse/core';
import type { Database } from '../database.js';
import { below, paged, type Paging } from '../paging.js';

export interface AuditEntry {
  /** Give one that is derived from the cause, where the cause may be handled twice. */
  id?: string;
  workspace: string;
  /** The real principal: `user:<id>`, `<connection>:<sender id>`, or the terminal. */
  actor: { key: string; name: string };
  /** Such as `link.create`. */
  action: string;
  subject: string;
  /** Never a secret. */
  details?: JsonObject;
}

/** `entries` is a JSON list of `AuditEntry`. */
export const insertAudit = (entries: string): string => `
  INSERT INTO audit (id, workspace_id, actor, actor_name, action, subject, details)
  SELECT coalesce(id, gen_random_uuid()), workspace, actor ->> 'key', actor ->> 'name', action, subject, coalesce(details, '{}')
  FROM jsonb_to_recordset(${entries}) AS e (id uuid, workspace text, actor jsonb, action text, subject text, details jsonb)
  ON CONFLICT DO NOTHING`;

const RECORD = { name: 'record-audit', text: insertAudit('$1') };

export class Audit {
  private readonly entries: Batcher<AuditEntry>;

  constructor(private readonly database: Database) {
    this.entries = database.batcher((entries: AuditEntry[]) => database.query<void>(RECORD, toCleanJson(entries)));
  }

  record({ actor: { key, name }, ...entry }: AuditEntry): Promise<void> {
    return this.entries.add({ id: crypto.randomUUID(), ...entry, actor: { key, name } });
  }

  async list(workspaceId: string, { action, actor, ...paging }: Paging & { action?: string; actor?: string }) {
    const prisma = await this.database.prisma();
    const rows = await prisma.auditEntry.findMany({
      where: { workspaceId, action, actor, seq: below(paging) },
      orderBy: { seq: 'desc' },
      take: paging.limit + 1,
    });
    return paged(rows, paging, ({ seq }) => seq);
  }
}
