import { type Log, messageOf, SetupError } from '@gatehouse/core';
import { destination, type Logger as Pino, pino } from 'pino';
import { asText, type LogRecord, logsOf } from './lines.js';
import { LogFile, logFileIn } from './log-file.js';
import { observer } from './observer.js';
import { redactAll } from './redaction.js';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];
const REPEAT_AFTER_MS = 10_000;

type Fields = Record<string, unknown>;

export interface LoggerOptions {
  /** `json` for collectors, `text` for people. */
  format: 'json' | 'text';
  /** GATEHOUSE_LOG_LEVEL wins over it. */
  level?: string;
  /** Standard output unless given. */
  to?: 'stderr';
}

export class Logger implements Log {
  /** Where its files are, if it keeps any. */
  folder?: string;
  private readonly pino: Pino;
  private readonly taps = new Set<(line: string) => void>();
  private readonly lastWarned = new Map<string, number>();

  constructor({ format, level = 'info', to }: LoggerOptions) {
    const chosen = process.env.GATEHOUSE_LOG_LEVEL || level;
    if (!LEVELS.includes(chosen)) throw new SetupError(`GATEHOUSE_LOG_LEVEL must be one of ${LEVELS.join(', ')}.`);
    this.pino = pino(
      {
        level: chosen,
        base: undefined,
        mixin: () => observer?.tracing?.logFields() ?? {},
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
        hooks: {
          streamWrite: (raw) => {
            const line = redactAll(raw);
            for (const tap of this.taps) tap(line);
            return format === 'json' ? line : asText(JSON.parse(line) as LogRecord);
          },
        },
      },
      destination({ dest: to ? 2 : 1, sync: true }),
    );
  }

  debug = (fields: Fields, message: string): void => this.pino.debug(fields, message);
  info = (fields: Fields, message: string): void => this.pino.info(fields, message);
  warn = (fields: Fields, message: string): void => this.pino.warn(fields, message);
  error = (fields: Fields, message: string): void => this.pino.error(fields, message);

  /** For a fault that every retry meets again during an outage. The message is one of a fixed few. */
  warnSparingly(fields: Fields, message: string): void {
    const now = Date.now();
    if (now - (this.lastWarned.get(message) ?? 0) < REPEAT_AFTER_MS) return;
    this.lastWarned.set(message, now);
    this.warn(fields, message);
  }

  /** Hears each line from now on, as redacted JSON. Gives the function that stops it. */
  tap(listener: (line: string) => void): () => void {
    this.taps.add(listener);
    return () => this.taps.delete(listener);
  }

  /** Also writes each line to the file of each log that it belongs to. A folder that cannot be written stops nothing. */
  keepIn(folder: string): void {
    const files = new Map<string, LogFile>();
    let hasWarned = false;
    this.tap((line) => {
      try {
        for (const log of logsOf(line)) {
          const file = files.get(log) ?? new LogFile(logFileIn(folder, log));
          files.set(log, file);
          file.write(line);
        }
        this.folder = folder;
      } catch (error) {
        this.folder = undefined;
        if (!hasWarned) setImmediate(() => this.warn({ error: messageOf(error) }, 'The log files cannot be written'));
        hasWarned = true;
      }
    });
  }

  child(fields: Fields): Log {
    const child = this.pino.child(fields);
    return {
      debug: child.debug.bind(child),
      info: child.info.bind(child),
      warn: child.warn.bind(child),
      error: child.error.bind(child),
    };
  }
}
