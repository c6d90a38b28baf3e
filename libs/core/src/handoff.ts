import type { Button } from './channel/events.js';

export type HandoffAction = 'pause' | 'resume';

const LABELS: Record<HandoffAction, string> = { pause: 'Take over', resume: 'Hand back' };
const VALUE = /^thread:(pause|resume):([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/;

/** For staff: it takes a thread from the agent, or gives it back. */
export const handoffButton = (action: HandoffAction, threadId: string): Button => ({
  label: LABELS[action],
  value: `thread:${action}:${threadId}`,
  decision: action,
});

export function handoffInButton(value: string): { action: HandoffAction; threadId: string } | undefined {
  const [, action, threadId] = VALUE.exec(value) ?? [];
  return threadId ? { action: action as HandoffAction, threadId } : undefined;
}
