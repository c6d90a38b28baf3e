import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { type Logger, logsOf } from '@gatehouse/telemetry';
import type { Bus } from './bus.js';
import { Signal } from './signals.js';

const RECENT_LINES = 200;
const RENEW_EVERY_MS = 1000;
const FORGET_AFTER_MS = 10_000;

interface Wish {
  follower: string;
  log: string;
  /** The follower reads the files there itself. */
  except: string;
}

export interface RelayedLine {
  /** Redacted JSON. */
  line: string;
  service: string;
  replica: string;
}

const wishesOn = (bus: Bus) => new Signal<Wish>(bus.nats, 'logs.follow');
const linesFor = (bus: Bus, follower: string) => new Signal<RelayedLine>(bus.nats, `logs.lines.${follower}`);
const placeOf = (folder: string) => `${hostname()}:${folder}`;

/** Lets this process's logs be followed, until the returned function is called. With no follower it sends nothing. */
export function shareLogs(bus: Bus, logger: Logger, source: Omit<RelayedLine, 'line'>): () => void {
  const recent = new Map<string, string[]>();
  const followers = new Map<string, { log: string; heardAt: number }>();
  const send = (follower: string, line: string) => linesFor(bus, follower).send({ line, ...source });

  const untap = logger.tap((line) => {
    const logs = logsOf(line);
    for (const log of logs) {
      const lines = recent.get(log) ?? [];
      if (lines.push(line) > RECENT_LINES) lines.shift();
      recent.set(log, lines);
    }
    for (const [follower, { log, heardAt }] of followers) {
      if (performance.now() - heardAt > FORGET_AFTER_MS) followers.delete(follower);
      else if (logs.includes(log)) send(follower, line);
    }
  });

  const unlisten = wishesOn(bus).listen(({ follower, log, except }) => {
    if (logger.folder && placeOf(logger.folder) === except) return;
    if (!followers.has(follower)) for (const line of recent.get(log) ?? []) send(follower, line);
    followers.set(follower, { log, heardAt: performance.now() });
  });

  return () => {
    untap();
    unlisten();
  };
}

/** Takes the recent lines and then the new ones of every process, also of one that starts later. */
export function followLogs(
  bus: Bus,
  { log, exceptIn }: { log: string; exceptIn: string },
  take: (line: RelayedLine) => void,
): () => void {
  const follower = randomUUID();
  const unlisten = linesFor(bus, follower).listen(take);
  const wish = () => wishesOn(bus).send({ follower, log, except: placeOf(exceptIn) });
  const timer = setInterval(wish, RENEW_EVERY_MS);
  wish();
  return () => {
    clearInterval(timer);
    unlisten();
  };
}
