import { Cron } from 'croner';
import { z } from 'zod';
import { entriesIn } from './entries.js';
import { type Fault, validate } from './faults.js';
import { readJsonFile } from './json-file.js';
import { addressSchema } from './schema/approvals.js';
import { schemaKey } from './schema/values.js';

function holds(check: () => unknown): boolean {
  try {
    return Boolean(check());
  } catch {
    return false;
  }
}

export const scheduleSchema = z.strictObject({
  ...schemaKey,
  // With a colon, croner would take it for one date.
  cron: z.string().refine((cron) => !cron.includes(':') && holds(() => new Cron(cron).nextRun()), {
    error: 'This is not a cron expression that ever comes due.',
    params: { fix: 'Write minute, hour, day, month and weekday, such as "30 7 * * 1-5".' },
  }),
  timezone: z
    .string()
    .refine((timeZone) => holds(() => new Intl.DateTimeFormat('en', { timeZone })), {
      error: 'This is not a time zone.',
      params: { fix: 'Write one such as "Europe/Berlin" or "UTC".' },
    })
    .default('UTC'),
  prompt: z.string().trim().min(1).describe('What the agent is asked'),
  to: addressSchema.describe('Where its answer goes'),
  missed: z
    .enum(['runOnce', 'skip'])
    .default('runOnce')
    .describe('What becomes of runs that fell due while the bot was down'),
});

export type ScheduleConfig = z.output<typeof scheduleSchema> & { name: string; file: string };
type Timing = Pick<ScheduleConfig, 'cron' | 'timezone'>;

export function loadSchedules(folder: string, faults: Fault[]): ScheduleConfig[] {
  return entriesIn(folder, 'schedules', '.json', faults).flatMap(({ name, file }) => {
    const json = readJsonFile(folder, file, faults);
    const schedule = json && validate(file, scheduleSchema, json, faults);
    return schedule ? { ...schedule, name, file } : [];
  });
}

/** A time of day that the clocks skip comes as they jump, and one that they repeat comes once. */
export function nextDue({ cron, timezone }: Timing, after: Date): Date | undefined {
  const pattern = new Cron(cron, { timezone });
  let due = pattern.nextRun(after);
  // Inside a repeated hour croner names times of its first pass, which is over.
  while (due && due <= after) due = pattern.nextRun(due);
  return due ?? undefined;
}

/** The last time in this span at which it was due. */
export function lastDue(timing: Timing, after: Date, upTo: Date): Date | undefined {
  let last: Date | undefined;
  // Looks ever further back, so that a long outage of a frequent schedule is not walked through.
  for (let spanMs = 1000, from = upTo; !last && from > after; spanMs *= 8) {
    from = new Date(Math.max(+after, +upTo - spanMs));
    for (let due = nextDue(timing, from); due && due <= upTo; due = nextDue(timing, due)) last = due;
  }
  return last;
}
