import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';

export const TEST_CONNECTION = 'test';
/** Listed by id, and so may decide their own requests. Anyone else is a member of the public. */
export const TEST_USER = 'tester';
const MOCK = { type: 'mock', allowFrom: [TEST_USER, '*'], quota: false };

/**
 * Fills `target` with links to the bot's files, so that its code finds its own imports. Each platform becomes a mock
 * of the same name: no platform is reached, and the rules that name a connection still hold.
 */
export function mockFolder(source: string, target: string): void {
  const link = (path: string) => symlinkSync(join(source, path), join(target, path));
  const write = (file: string, entry: object) => writeFileSync(join(target, 'gateways', file), JSON.stringify(entry));
  const mock = (file: string, kept?: object) => write(file, { ...MOCK, ...kept });

  for (const name of readdirSync(source)) if (name !== 'gateways' && name !== '.gatehouse') link(name);
  mkdirSync(join(target, 'gateways'));
  mock(`${TEST_CONNECTION}.json`);
  const gateways = join(source, 'gateways');
  for (const file of existsSync(gateways) ? readdirSync(gateways) : []) {
    if (!file.toLowerCase().endsWith('.json') || file.startsWith('.')) continue;
    const entry = parse(readFileSync(join(gateways, file), 'utf8')) as Record<string, unknown> | undefined;
    if (entry?.type === undefined || entry.type === 'mock')
      writeFileSync(join(target, 'gateways', file), readFileSync(join(gateways, file)));
    else if (entry.type === 'http') write(file, { ...entry, callbackUrl: undefined });
    else mock(file, { gatewaySession: entry.gatewaySession });
  }
}
