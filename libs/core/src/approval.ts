import type { Json } from './json.js';

export const DECISIONS = ['approve', 'approve_session', 'approve_always', 'reject', 'edit', 'cancel'] as const;
export type Decision = (typeof DECISIONS)[number];

/** A request for approval, as programs see it. */
export type Interaction = {
  requestID: string;
  /** What people type. An edit gives the request a new one. */
  code: string;
  interactionType: 'tool_approval';
  title: string;
  message: string;
  allowedDecisions: Decision[];
  pendingAction: { toolName: string; toolArgs: Json };
  status: 'pending' | 'resolved';
  /** How it ended: a decision, `expired` or `void`. */
  outcome?: string;
  expiresAt: string;
  threadID: string;
  agentID: string;
};
