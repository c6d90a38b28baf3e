import { type Log, SetupError } from '@gatehouse/core';
import { destination, type Logger as Pino, pino } from 'pino';
import { redact } from './redaction.js';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];
const REPEAT_AFTER_MS = 10_000;

type Fields = Record<string, unknown>;

export interface LoggerOptions {
  /** `json` for collectors, `text` for people. */
  format: 'json' | 'text';
  /** GATEHOUSE_LOG_LEVEL wins over it. */
  level?: string;
}

function asText(json: string): string {
  const { time, level, msg, ...fields } = JSON.parse(json) as { time: string; level: string; msg: string };
  const details = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  // A message may quote a stranger, who must not start a line or steer the terminal.
  return `${time} ${level.padEnd(5)} ${msg.replace(/\p{Cc}/gu, ' ')}${details.join('')}\n`;
}

export class Logger implements Log {
  private readonly pino: Pino;
  private readonly lastWarned = new Map<string, number>();

  constructor({ format, level = 'info' }: LoggerOptions) {
    const chosen = process.env.GATEHOUSE_LOG_LEVEL || level;
    if (!LEVELS.includes(chosen)) throw new SetupError(`GATEHOUSE_LOG_LEVEL must be one of ${LEVELS.join(', ')}.`);
    this.pino = pino(
      {
        level: chosen,
        base: undefined,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
        hooks: { streamWrite: format === 'json' ? redact : (line) => asText(redact(line)) },
      },
      destination({ sync: true }),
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
