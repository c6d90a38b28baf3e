import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { ROOT } from './support/index.js';

it('has a current table of channels (if not, run: scripts/prepare node scripts/channel-table.js)', () => {
  const current = execFileSync(process.execPath, [`${ROOT}scripts/channel-table.js`, '--print'], { encoding: 'utf8' });

  expect(readFileSync(`${ROOT}docs/channels/README.md`, 'utf8')).toBe(current);
});
