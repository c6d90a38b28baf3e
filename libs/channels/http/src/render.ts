import type { JsonObject, NoticeName, Outgoing } from '@gatehouse/core';

const NOTICE_TYPES: Partial<Record<NoticeName, string>> = {
  busy: 'message.rejected',
  overQuota: 'message.rejected',
  notAllowed: 'message.rejected',
  sent: 'response.completed',
  scheduleFailed: 'execution.failed',
  empty: 'message.rejected',
  failed: 'execution.failed',
  failedMidway: 'execution.failed',
  undeliverable: 'execution.failed',
  interrupted: 'execution.cancelled',
  cancelled: 'execution.cancelled',
  approvalExpired: 'execution.cancelled',
};

function eventOf({ text: content, files, about = { kind: 'reply' } }: Outgoing): { type: string; data: JsonObject } {
  switch (about.kind) {
    case 'reply':
      return {
        type: 'response.completed',
        data: { content, files: files?.map(({ name, type, size, url }) => ({ name, type, size, url })) },
      };
    case 'notice':
      return {
        type: (about.notice && NOTICE_TYPES[about.notice]) ?? 'notice',
        data: { reason: about.notice, content },
      };
    case 'approval':
      return { type: 'approval.requested', data: { ...about.request, content } };
    case 'decision':
      return { type: 'approval.resolved', data: { ...about.request, content } };
  }
}

/** The body of a callback. */
export function render(gateway: string, message: Outgoing): string {
  const { key: id, to, executionId: executionID = null } = message;
  const event = { id, ...eventOf(message), executionID, createdAt: new Date().toISOString() };
  return JSON.stringify({ event, context: { gateway, ...to } });
}
