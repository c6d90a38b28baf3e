import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { atEnd } from './clean-up.js';

/** Paths in a bot's folder, and their text or JSON. */
export type Files = Record<string, string | object>;

export function writeFiles(folder: string, files: Files): void {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
}

export function botFolder(files: Files = {}): string {
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-test-'));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

/** An agent.json that uses a fake model. */
export const agentOn = (model: { url: string }, more: object = {}) => ({
  name: 'tester',
  model: { provider: 'openai-compatible', baseUrl: model.url, name: 'fake' },
  ...more,
});

/** A gateways/*.json that is open to all and as fast as the fake platform. */
export const openTo = (platform: { connection: object }, more: object = {}) => ({
  ...platform.connection,
  allowFrom: ['*'],
  pacing: false,
  quota: false,
  ...more,
});
