import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { settingOf } from '@gatehouse/config';
import { codeOf, SetupError } from '@gatehouse/core';
import { rememberSecret } from '@gatehouse/telemetry';

const fileIn = (dataDir: string) => join(dataDir, 'sealing-key');

/** GATEHOUSE_SEALING_KEYS, newest first, and last the key that `up` made for itself, if there is one. */
export function sealingKeysOf(dataDir: string): string[] {
  const own = existsSync(fileIn(dataDir)) ? readFileSync(fileIn(dataDir), 'utf8') : '';
  const keys = [...(settingOf('GATEHOUSE_SEALING_KEYS') ?? '').split(','), own]
    .map((key) => key.trim())
    .filter(Boolean);
  for (const key of keys) rememberSecret(key);
  return keys;
}

/** For `up`, which needs no set-up. */
export function ensureSealingKey(dataDir: string): void {
  if (sealingKeysOf(dataDir).length > 0) return;
  try {
    writeKey(dataDir);
  } catch (error) {
    throw new SetupError(
      `Cannot keep a sealing key in ${dataDir} (${codeOf(error)}). Make that folder writable, or set GATEHOUSE_SEALING_KEYS.`,
    );
  }
}

/** The file is private from its first byte, and appears whole or not at all. */
function writeKey(dataDir: string): void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const draft = `${fileIn(dataDir)}.${process.pid}`;
  writeFileSync(draft, randomBytes(32).toString('base64url'), { mode: 0o600, flush: true });
  try {
    linkSync(draft, fileIn(dataDir));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
}
