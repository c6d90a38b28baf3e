import { isObject, parseJson } from '@gatehouse/core';

/** The log that has every line. */
export const WHOLE_LOG = 'gatehouse';

export type LogRecord = { time: string; level: string; msg: string } & Record<string, unknown>;

export const logOfType = (type: string): string => `gateway-${type}`;

// Quotes within a value are escaped, so nothing that a stranger wrote can match.
const OWN_LOG = /,"log":"(gateway-[\w-]+)"/;

/** The logs that a line of JSON belongs to. */
export function logsOf(line: string): string[] {
  const own = OWN_LOG.exec(line)?.[1];
  return own ? [WHOLE_LOG, own] : [WHOLE_LOG];
}

/** Undefined for a line that was cut short, or is not ours. */
export function recordOf(line: string): LogRecord | undefined {
  const record = parseJson(line);
  const isOurs = isObject(record) && [record.time, record.level, record.msg].every((each) => typeof each === 'string');
  return isOurs ? (record as LogRecord) : undefined;
}

export function asText({ time, level, msg, ...fields }: LogRecord): string {
  const details = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  // A line may quote a stranger, who must not start another or steer the terminal.
  return `${`${time} ${level.padEnd(5)} ${msg}${details.join('')}`.replace(/\p{Cc}/gu, ' ')}\n`;
}
