import { hash } from 'node:crypto';
import type { Shown } from '@gatehouse/store';

export const hashOf = (content: unknown): string => hash('sha1', JSON.stringify(content), 'base64url');

/** How much of the text earlier messages hold. None, once a turn has begun again and says something else. */
export function settledLength({ settled }: Shown, text: string): number {
  return settled && hashOf(text.slice(0, settled.length)) === settled.hash ? settled.length : 0;
}

/** Whether the growing message is a stream that holds exactly the start of this text. */
export function streamHolds({ current }: Shown, text: string): boolean {
  return (
    current?.stream !== undefined &&
    !current.stream.isBroken &&
    hashOf(text.slice(0, current.stream.length)) === current.hash
  );
}

export const keyOfCurrent = (draftId: string, { settled }: Shown): string => `${draftId}.${settled?.messages ?? 0}`;

// Far enough back for any turn, since a draft does not know when its message was posted.
export const draftsSince = (): Date => new Date(Date.now() - 3600_000);
