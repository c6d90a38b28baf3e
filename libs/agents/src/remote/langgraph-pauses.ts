import type { RemoteConfig } from '@gatehouse/config';
import { isObject, type Json } from '@gatehouse/core';
import { type Pause, UNNAMED } from './protocol.js';
import { toolNamedIn } from './tool-name.js';

/** LangChain's human-in-the-loop middleware asks about several calls in one interrupt, and takes a decision for each. */
const REVIEW = 'review';

export function pausesOf({ id = '', value }: { id?: string; value?: unknown }, { textPauses }: RemoteConfig): Pause[] {
  const actions = isObject(value) && (value.action_requests ?? value.actionRequests);
  if (Array.isArray(actions) && actions.length > 0) {
    return actions.map((action: { args?: Json; arguments?: Json }) => ({
      id,
      form: REVIEW,
      kind: 'approval',
      tool: toolNamedIn(action) ?? UNNAMED,
      input: action.args ?? action.arguments ?? (action as Json),
    }));
  }
  const text = isObject(value) && Object.keys(value).length === 1 ? value.question : value;
  if (typeof text === 'string' && text.trim() && textPauses !== 'approval') return [{ id, kind: 'question', text }];
  const input = (isObject(value) ? value : { message: value ?? null }) as Json;
  return [{ id, kind: 'approval', tool: toolNamedIn(value) ?? UNNAMED, input }];
}

function payloadOf(pauses: Pause[], { resume }: RemoteConfig): unknown {
  const [first] = pauses;
  if (first?.kind === 'question') return first.answer;
  const approvals = pauses.filter((pause) => pause.kind === 'approval');
  if (first?.form === REVIEW && (!resume || pauses.length > 1)) {
    return {
      decisions: approvals.map(({ approved, reason }) =>
        approved ? { type: 'approve' } : { type: 'reject', message: reason },
      ),
    };
  }
  // Any object would be true to a graph that tests the answer itself.
  const { approve, reject } = resume ?? { approve: true, reject: false };
  return approvals.every(({ approved }) => approved) ? approve : reject;
}

/** By interrupt id, so that `false` is an answer too, and none reaches another interrupt. Old servers give no ids. */
export function resumeOf(answers: Pause[], config: RemoteConfig): unknown {
  const byId = [...Map.groupBy(answers, ({ id }) => id)].map(
    ([id, pauses]) => [id, payloadOf(pauses, config)] as const,
  );
  return byId[0]?.[0] === '' ? byId[0][1] : Object.fromEntries(byId);
}
