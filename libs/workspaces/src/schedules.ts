import type { Bus } from '@gatehouse/bus';
import type { ScheduleConfig } from '@gatehouse/config';
import { type Connections, resolveAddress } from '@gatehouse/connections';
import { DEFAULT_WORKSPACE } from '@gatehouse/core';
import type { Store } from '@gatehouse/store';
import { reachOut } from './outreach.js';

/** How far a schedule has come. `timing` tells when its file has changed. */
export type ScheduleNote = { timing: string; upTo: number; lastRunAt?: number; lastError?: string };

/** No connection can have this name. */
export const scheduleNotesIn = (store: Store) => store.channelNotes.of('@schedules');

/** The message's id comes from the schedule and the due time, so its row is what makes a run happen once. */
export async function fireSchedule(
  services: { connections: Connections; store: Store; bus: Bus },
  { name, prompt: text, to }: ScheduleConfig,
  dueAt: Date,
): Promise<{ id: string; threadId: string }> {
  const place = await resolveAddress(services, DEFAULT_WORKSPACE, to);
  // What runs for the owner runs as them, so that they decide its requests where they read it.
  const sender = { id: `schedule:${name}`, name, schedule: name, user: place.owner };
  const id = await reachOut(services.bus, place, { kind: 'ask', key: `${name}:${dueAt.toISOString()}`, text, sender });
  return { id, threadId: place.threadId };
}
