import type { Decision, JsonObject, Sender } from '@gatehouse/core';
import type { Destination } from '../deliveries/new-delivery.js';

export interface Vote {
  voter: string;
  /** All that the voter is known by, so that they vote once whatever label or account they use. */
  keys: string[];
  name: string;
  decision: Decision;
  reason?: string;
  /** The chat message that cast it, which may be delivered again. */
  messageId?: string;
}

/** `void` when its turn ended or its tool changed. */
export type ApprovalOutcome = Decision | 'expired' | 'void';

export interface Approval {
  id: string;
  code: string;
  connection: string;
  threadId: string;
  threadKey: string;
  turnId: string;
  call: string;
  requester: Sender;
  tool: string;
  toolVersion: string;
  /** JSON. */
  input: string;
  inputSchema: JsonObject;
  edited: boolean;
  decisions: Decision[];
  quorum: number;
  /** Otherwise its turn has ended, and the outcome arrives as a new one. */
  holdsThread: boolean;
  /** Where it is shown. */
  prompts: (Destination & { deliveryId: string })[];
  votes: Vote[];
  /** Null while it is open. */
  outcome: ApprovalOutcome | null;
  revision: number;
  askedAt: Date;
  expiresAt: Date;
}

/** Each row of `source` has `workspace_id` and `approvals`, a list of `Approval`. */
export const insertApprovals = (source: string): string => `
  INSERT INTO approvals (id, workspace_id, code, connection, thread_id, thread_key, turn_id, call, requester, tool,
    tool_version, input, input_schema, decisions, quorum, holds_thread, prompts, asked_at, expires_at)
  SELECT a.id, s.workspace_id, code, connection, "threadId", "threadKey", "turnId", call, requester, tool,
    "toolVersion", input, "inputSchema", decisions, quorum, "holdsThread", prompts, "askedAt", "expiresAt"
  FROM ${source} s, jsonb_to_recordset(s.approvals) AS a (id uuid, code text, connection text, "threadId" uuid,
    "threadKey" text, "turnId" uuid, call text, requester jsonb, tool text, "toolVersion" text, input text,
    "inputSchema" jsonb, decisions jsonb, quorum int, "holdsThread" boolean, prompts jsonb, "askedAt" timestamptz,
    "expiresAt" timestamptz)`;
