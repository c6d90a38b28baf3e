import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { rememberSecret, rememberUrlSecrets } from '@gatehouse/telemetry';
import type { Fault } from './faults.js';
import { readText, readTextFile } from './json-file.js';
import { SECRET_NAME } from './schema/values.js';

const REREAD_AFTER_MS = 1000;
const PREVIOUS_KEPT_MS = 600_000;

/** A value that the bot's folder names and never holds. */
export interface Secret {
  /** Nothing while it is unset or empty. */
  read(): string | undefined;
  /** Of a file: reads it now, and gives its value and then those that it had in the last ten minutes. */
  recent?(): string[];
  /** What to tell an operator when `read` gives nothing. */
  whenUnset: string;
}

export function parseEnvText(text: string): Record<string, string> {
  const lines = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  // Node's parser misreads empty values: "NAME= " takes the next line, and "export NAME=" keeps "export" in its name.
  return { ...parseEnv(lines.replace(/^(?:export )?([ \t]*\w+[ \t]*=)[ \t]*$/gm, '$1')) } as Record<string, string>;
}

/** The variables of the folder's `.env`, which need not be there. */
export function readEnvFile(folder: string, faults: Fault[]): Record<string, string> {
  return existsSync(join(folder, '.env')) ? parseEnvText(readTextFile(folder, '.env', faults) ?? '') : {};
}

/** Adds the folder's `.env` to the environment, which wins. A tool may read any of it, and quote it in an error. */
export function loadEnvFile(folder: string, faults: Fault[]): void {
  for (const [name, value] of Object.entries(readEnvFile(folder, faults))) process.env[name] ??= value;
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (SECRET_NAME.test(name) || /_KEY$/i.test(name)) rememberSecret(value.trim());
    rememberUrlSecrets(value);
  }
}

/** The secret that an entry names by `<id>EnvVar` or `<id>File`, if it names one. */
export function secretOf(
  folder: string,
  entry: Record<string, unknown>,
  id: string,
  { hidden = true, usualEnvVar }: { hidden?: boolean; usualEnvVar?: string } = {},
): Secret | undefined {
  const keep = (text: string | undefined) => {
    const value = text?.trim() || undefined;
    if (value && hidden) rememberSecret(value);
    return value;
  };
  const file = entry[`${id}File`];
  if (typeof file === 'string') {
    // The path is not quoted: a secret may have been pasted in its place.
    const whenUnset = `The file that ${id}File names is missing, unreadable or empty.`;
    return { ...reread(resolve(folder, file), keep), whenUnset };
  }
  const variable = entry[`${id}EnvVar`] ?? usualEnvVar;
  if (typeof variable !== 'string') return undefined;
  const value = keep(process.env[variable]);
  return { read: () => value, whenUnset: `${variable} is not set. Set it in the environment or in .env, and restart.` };
}

function reread(path: string, keep: (text: string) => string | undefined): Omit<Secret, 'whenUnset'> {
  let value: string | undefined;
  let readAt = -Infinity;
  const replacedAt = new Map<string, number>();
  const readNow = () => {
    readAt = performance.now();
    try {
      const next = keep(readText(path)) ?? value;
      if (value !== undefined && next !== value) replacedAt.set(value, readAt);
      value = next;
    } catch {
      // A file that is being replaced is missing or empty for a moment. The last value stands.
    }
    for (const [old, at] of replacedAt) if (old === value || readAt - at > PREVIOUS_KEPT_MS) replacedAt.delete(old);
    return value;
  };
  return {
    read: () => (performance.now() - readAt < REREAD_AFTER_MS ? value : readNow()),
    recent: () => [readNow() ?? [], ...replacedAt.keys()].flat(),
  };
}
