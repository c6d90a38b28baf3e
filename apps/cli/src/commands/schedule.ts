import { nextDue } from '@gatehouse/config';
import { BadInput, SetupError } from '@gatehouse/core';
import { fireSchedule, type ScheduleNote, scheduleNotesIn } from '@gatehouse/workspaces';
import { awaitDelivery, STILL_ON_ITS_WAY } from '../hosting/await-delivery.js';
import { attachTo } from '../hosting/running-bot.js';
import { table } from '../table.js';

export async function list(folder: string, { json }: { json?: boolean }): Promise<void> {
  await using attached = await attachTo(folder);
  const entries = await Promise.all(
    attached.bot.schedules.map(async (schedule) => {
      const { name, cron, timezone } = schedule;
      const note = await scheduleNotesIn(attached.store).get<ScheduleNote>(name);
      const lastRunAt = note?.lastRunAt ? new Date(note.lastRunAt).toISOString() : null;
      const nextRunAt = nextDue(schedule, new Date())?.toISOString() ?? null;
      return { name, cron, timezone, nextRunAt, lastRunAt, lastError: note?.lastError ?? null };
    }),
  );
  const rows = entries.map((entry) => Object.values(entry).map((value) => value ?? '-'));
  console.log(
    json
      ? JSON.stringify(entries)
      : table(['Schedule', 'Cron', 'Time zone', 'Next', 'Last', 'Error'], rows) || 'There is no file in schedules/.',
  );
}

export async function run(name: string, folder: string): Promise<void> {
  await using attached = await attachTo(folder);
  const { bot, store, bus, workspaces } = attached;
  const schedule = bot.schedules.find((each) => each.name === name);
  if (!schedule)
    throw new SetupError(
      `There is no such schedule. There are: ${bot.schedules.map((each) => each.name).join(', ') || 'none'}.`,
    );

  const { id, threadId } = await fireSchedule(
    { connections: workspaces.connections, store, bus },
    schedule,
    new Date(),
  ).catch((error: unknown) => {
    throw error instanceof BadInput ? new SetupError(error.message) : error;
  });
  const sent = await awaitDelivery(store, threadId, id, bot.agent.limits.turnSeconds * 1000);
  const failure = (await store.messages.fateOf(id))?.failure;
  if (failure) throw new SetupError(`The run failed: ${failure}.`);
  console.log(sent ? 'It has run, and its answer is sent.' : STILL_ON_ITS_WAY);
}
