import type { Connection } from '@gatehouse/connections';
import type { Envelope, InboundMessage } from '@gatehouse/core';
import type { Workspace } from '@gatehouse/workspaces';

/** An event with the workspace that it happens in, and with its sender resolved. */
export interface Incoming<Of extends Envelope = Envelope> {
  envelope: Of;
  workspace: Workspace;
  /** Absent for a caller. */
  connection?: Connection;
}

export type IncomingMessage = Incoming<Envelope<InboundMessage>>;

/** Whatever is no message is on record as one: a press as the value of its button. */
export function asMessage({ envelope, ...rest }: Incoming, text?: string): IncomingMessage {
  const { event } = envelope;
  const own = event.kind === 'message' ? event.text : event.kind === 'press' ? event.value : '';
  return {
    ...rest,
    envelope: { ...envelope, event: { ...event, kind: 'message', text: text ?? own, addressed: true } },
  };
}
