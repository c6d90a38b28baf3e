import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { ROOT } from './support/index.js';

// "signal" and "email" are also plain words of the code, so those two are known by their protocols.
const PLATFORM = /slack|discord|telegram|whatsapp|twilio|github|\bteams\b|signal-cli|\bimap|\bsmtp/i;
// A margin of time, and the shape of a token that must not be written into a config file.
const LOOKALIKES = /CLOCK_SLACK_MS|github_pat_/g;

it('names a platform nowhere in the product but in its channel and the registry', () => {
  const files = globSync('{apps,libs}/*/src/**/*.{ts,tsx,sql,prisma}', { cwd: ROOT }).filter(
    (file) => !/^libs\/(channels|testing)\/|\.test\.tsx?$|\/generated\//.test(file),
  );
  const naming = files.flatMap((file) =>
    readFileSync(join(ROOT, file), 'utf8')
      .split('\n')
      .filter((line) => PLATFORM.test(line.replace(LOOKALIKES, '')))
      .map((line) => `${file}: ${line.trim()}`),
  );

  expect(files).toContain('apps/connector/src/listener.ts');
  expect(naming).toEqual([]);
});
