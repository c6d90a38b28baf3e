import { expect, it } from '@jest/globals';
import { lastDue, nextDue, scheduleSchema } from './load-schedules.js';

const berlin = (cron: string) => ({ cron, timezone: 'Europe/Berlin' });

function runsOf(cron: string, from: string, count: number) {
  let at = new Date(from);
  return Array.from({ length: count }, () => (at = nextDue(berlin(cron), at) as Date).toISOString().slice(0, 16));
}

it('keeps the time of day when the clocks change', () => {
  expect(runsOf('30 7 * * *', '2027-03-27T00:00Z', 2)).toEqual(['2027-03-27T06:30', '2027-03-28T05:30']);
});

it('runs a time that the clocks skip as they jump, and one that they repeat once', () => {
  expect(runsOf('30 2 * * *', '2027-03-27T12:00Z', 2)).toEqual(['2027-03-28T01:00', '2027-03-29T00:30']);
  expect(runsOf('30 2 * * *', '2027-10-30T12:00Z', 2).map((at) => at.slice(0, 10))).toEqual([
    '2027-10-31',
    '2027-11-01',
  ]);
});

it('never names a time that has passed, inside the repeated hour too', () => {
  for (let at = Date.parse('2027-10-30T23:00Z'); at < Date.parse('2027-10-31T03:00Z'); at += 7 * 60_000) {
    for (const cron of ['*/10 * * * *', '30 2 * * *'])
      expect(nextDue(berlin(cron), new Date(at))?.getTime()).toBeGreaterThan(at);
  }
});

it('finds the last run of a long outage, and none where nothing fell due', () => {
  const now = new Date('2027-06-01T10:00:30Z');
  expect(lastDue(berlin('* * * * *'), new Date('2020-01-01'), now)).toEqual(new Date('2027-06-01T10:00Z'));
  expect(lastDue(berlin('0 0 1 1 *'), new Date('2020-01-01'), now)).toEqual(new Date('2026-12-31T23:00Z'));
  expect(lastDue(berlin('* * * * *'), new Date('2027-06-01T10:00Z'), now)).toBeUndefined();
});

it.each([
  { cron: 'daily' },
  { cron: '0 0 31 2 *' },
  { cron: '2099-01-01T00:00:00' },
  { timezone: 'Berlin' },
  { to: 'me' },
])('refuses %j', (fault) => {
  const { error } = scheduleSchema.safeParse({ cron: '0 7 * * *', prompt: 'p', to: 'owner', ...fault });
  expect(error?.issues.map(({ path }) => path[0])).toEqual(Object.keys(fault));
});
