export interface Look {
  title: string;
  subtitle?: string;
  icon?: string;
  welcome?: string;
  suggestions?: string[];
  placeholder?: string;
  footer?: string;
}

export interface Visitor {
  kind: 'member' | 'user' | 'keyHolder' | 'guest';
  name: string;
}

export type Need = 'key' | 'password' | 'member';

export interface Info {
  description: string;
  model: string | null;
  capabilities: { compact: boolean };
}

export interface ConversationSummary {
  conversationId: string;
  title: string | null;
  messageCount: number;
}

export interface FileNote {
  name: string;
  size?: number;
  url?: string;
}

export interface ToolCall {
  name: string;
  arguments: string;
  state: 'waiting' | 'running' | 'done' | 'failed';
  result?: string;
}

export interface Question {
  id: string;
  role: 'user';
  content: string;
  files?: FileNote[];
  compacted?: boolean;
}

/** It has the id of the question that began its turn. */
export interface Answer extends Omit<Question, 'role'> {
  role: 'assistant' | 'summary';
  state: 'queued' | 'running' | 'waiting' | 'answered' | 'failed' | 'cancelled';
  notice?: string;
  cause?: string;
  reasoning?: string;
  toolCalls: ToolCall[];
  usage: { inputTokens: number; outputTokens: number };
}

export type Decision = 'approve' | 'approve_session' | 'approve_always' | 'edit' | 'reject' | 'cancel';

export interface PendingAction {
  requestID: string;
  code: string;
  toolName: string;
  toolArgs: unknown;
  allowedDecisions: Decision[];
  expiresAt: string;
}

export interface History {
  messages: (Question | Answer)[];
  hasEarlier: boolean;
  /** Somebody else has a request of this conversation to decide. */
  awaitsOutcome: boolean;
  pendingActions: PendingAction[];
}
