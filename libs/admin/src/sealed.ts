import { type Credentials, DamagedEntry } from '@gatehouse/bus';
import { Refused } from '@gatehouse/routes';
import type { Services } from './route.js';

const LOCK_PATIENCE_MS = 30_000;

/** An entry that is damaged holds nothing, and is mended by entering all of it again. */
export async function sealedUnder({ workspaces }: Services, entry: string): Promise<Credentials> {
  try {
    return (await workspaces.vault.get(entry)) ?? {};
  } catch (error) {
    if (error instanceof DamagedEntry) return {};
    throw error;
  }
}

/** An entry and the settings that say where it is sent change together, on one replica at a time. */
export async function changingEntry<T>({ coordination }: Services, entry: string, work: () => Promise<T>): Promise<T> {
  await using lock = await coordination.locks.take(`sealed:${entry}`, LOCK_PATIENCE_MS);
  if (!lock) throw new Refused(409, 'Another change to this is under way. Try again.');
  return await work();
}

export const ENTER_AGAIN = {
  problem: 'The stored value is not sent to a changed URL, host or provider.',
  fix: 'Enter it again, or give null to forget it.',
};
