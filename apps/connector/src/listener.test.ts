import { once } from 'node:events';
import type { Channel, Intake } from '@gatehouse/core';
import { Logger } from '@gatehouse/telemetry';
import { until } from '@gatehouse/testing';
import { afterEach, expect, it } from '@jest/globals';
import { Listener } from './listener.js';

let stop: () => Promise<void>;
afterEach(() => stop());

/** Runs a channel's `listen`, and gives what `status` is told. */
function reportsOf(listen: Channel['listen'], silenceMs: number): string[] {
  const reports: string[] = [];
  const connection = {
    channel: { listen, listenPolicy: { silenceMs, backoff: { firstMs: 1, maxMs: 1 } } },
    config: { credentials: new Map() },
    log: new Logger({ format: 'json', level: 'silent' }),
  };
  const holder = { nameTask() {}, report: (...report: string[]) => reports.push(report.filter(Boolean).join(': ')) };
  const stopping = new AbortController();
  const running = new Listener(connection as any, holder as any, { listening: { send() {} } } as any).run(
    stopping.signal,
  );
  stop = () => (stopping.abort(), running);
  return reports;
}

it('drops a connection that is open and hears nothing, and makes a new one', async () => {
  const intakes: Intake[] = [];
  const reports = reportsOf(async (intake) => {
    intakes.push(intake);
    intake.healthy();
    await once(intake.signal, 'abort');
  }, 100);

  await until(() => intakes.length > 1);
  expect(intakes[0]?.signal.aborted).toBe(true);
  expect(reports.slice(0, 4)).toEqual([
    'connecting',
    'connected',
    'connecting: Nothing came in for 0.1 s',
    'connected',
  ]);
});

it('stays connected through a rotation, and not through one after which nothing comes in', async () => {
  let calls = 0;
  const reports = reportsOf(async (intake) => {
    if (++calls <= 2) intake.healthy();
  }, 60_000);

  await until(() => reports.length > 2);
  expect(reports.slice(0, 3)).toEqual([
    'connecting',
    'connected',
    'connecting: The connection ended before anything came in',
  ]);
});
