import { pause, SetupError } from '@gatehouse/core';
import type { Store } from '@gatehouse/store';

const LOOK_EVERY_MS = 100;

/** False when it is still on its way after this long. Throws when the platform refused it. */
export async function awaitDelivery(
  store: Store,
  threadId: string,
  messageId: string,
  limitMs: number,
): Promise<boolean> {
  for (const deadline = performance.now() + limitMs; performance.now() < deadline; await pause(LOOK_EVERY_MS)) {
    const end = await store.deliveries.endOf(threadId, messageId);
    if (end?.state === 'failed') throw new SetupError(`It could not be sent: ${end.error}`);
    if (end) return true;
  }
  return false;
}

export const STILL_ON_ITS_WAY =
  'It is stored, and not sent yet. It will be, unless the platform refuses it: see "gatehouse status".';
