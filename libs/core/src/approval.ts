export const DECISIONS = ['approve', 'approve_session', 'approve_always', 'reject', 'edit', 'cancel'] as const;
export type Decision = (typeof DECISIONS)[number];
