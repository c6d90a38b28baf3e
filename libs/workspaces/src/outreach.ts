import type { Bus } from '@gatehouse/bus';
import type { ResolvedAddress } from '@gatehouse/connections';
import { type Envelope, envelopeOf, type Sender } from '@gatehouse/core';

export { resolveAddress } from '@gatehouse/connections';

export interface Outreach {
  /** `say` sends the text as the agent's own words. `ask` gives it to the agent, and sends the answer. */
  kind: NonNullable<Envelope['outreach']>;
  /** On one connection, each key is acted on once, however often and by whichever replica it is given. */
  key: string;
  text: string;
  sender: Sender;
}

export function outreachTo(
  { connection, thread, address }: ResolvedAddress,
  { kind, key, text, sender }: Outreach,
): Envelope {
  const event = {
    kind: 'message',
    platformId: `${kind}:${key}`,
    thread,
    sender,
    replyTo: address,
    text,
    addressed: true,
  } as const;
  return { ...envelopeOf(connection, event), outreach: kind };
}

/** Writes to a chat first, by the path that every message takes. Resolves with its id once the broker has it. */
export async function reachOut(bus: Bus, to: ResolvedAddress, outreach: Outreach): Promise<string> {
  const envelope = outreachTo(to, outreach);
  await bus.publish([envelope]);
  return envelope.id;
}
