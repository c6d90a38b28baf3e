import { Bus } from '@gatehouse/bus';
import { Bot, lastDue, nextDue, type ScheduleConfig } from '@gatehouse/config';
import { Connections } from '@gatehouse/connections';
import { BadInput, messageOf, pause } from '@gatehouse/core';
import { Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { fireSchedule, type ScheduleNote, scheduleNotesIn } from '@gatehouse/workspaces';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';

// Later than this, a run counts as missed.
const LATE_MS = 60_000;
// A timer stands still while a laptop sleeps, so the clock is read again this often.
const LONGEST_SLEEP_MS = 20_000;
const RETRY_MS = 2000;

/** Every replica keeps every schedule. Firing is safe to repeat, so none needs a lease. */
@Injectable()
export class Scheduler implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly bot: Bot,
    private readonly connections: Connections,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    for (const schedule of this.bot.schedules) void this.keep(schedule, this.stopping.signal);
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  private async keep(schedule: ScheduleConfig, stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      const now = new Date();
      try {
        await this.runWhatIsDue(schedule, now);
        const next = nextDue(schedule, now)?.getTime() ?? Infinity;
        while (!stop.aborted && Date.now() < next) await pause(Math.min(next - Date.now(), LONGEST_SLEEP_MS), stop);
      } catch (error) {
        this.log.warnSparingly(
          { schedule: schedule.name, error: messageOf(error) },
          'A schedule could not be kept; trying again',
        );
        await pause(RETRY_MS, stop);
      }
    }
  }

  private async runWhatIsDue(schedule: ScheduleConfig, now: Date): Promise<void> {
    const { name, cron, timezone, missed } = schedule;
    const notes = scheduleNotesIn(this.store);
    const timing = `${cron} ${timezone}`;
    const note = await notes.get<ScheduleNote>(name);
    // A new schedule, or one whose times have changed, has missed nothing.
    if (note?.timing !== timing) return notes.set(name, { ...note, timing, upTo: +now });
    const due = lastDue(schedule, new Date(note.upTo), now);
    if (!due) return;

    const next: ScheduleNote = { ...note, upTo: +now };
    if (missed === 'skip' && +now - +due > LATE_MS) {
      this.log.warn({ schedule: name, dueAt: due.toISOString() }, 'Skipped a run that fell due while the bot was down');
    } else {
      Object.assign(next, { lastRunAt: +due, lastError: await this.fire(schedule, due) });
    }
    await notes.set(name, next);
  }

  /** Gives the reason where the run has nowhere to go. */
  private async fire(schedule: ScheduleConfig, due: Date): Promise<string | undefined> {
    const { connections, store, bus } = this;
    try {
      await fireSchedule({ connections, store, bus }, schedule, due);
      return undefined;
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      this.log.error({ schedule: schedule.name }, `A schedule could not run. ${error.message}`);
      return error.message;
    }
  }
}
