import type { Sender, ThreadRef } from '@gatehouse/core';

/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type SmsAddress = { number: string };

/** A Messaging Service may answer from any of its numbers, so a thread is named by the configured one. */
export function placeOf(ours: string, theirs: string): { thread: ThreadRef; sender: Sender; replyTo: SmsAddress } {
  return {
    thread: { key: `${ours}:${theirs}`, isGroup: false },
    sender: { id: theirs, name: theirs },
    replyTo: { number: theirs },
  };
}
