import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { botFolder, gatehouse, startServer } from './support/index.js';

it('takes the URL of a server from a file', async () => {
  const folder = botFolder({ url: `${await startServer('database')}\n` });

  const { stdout } = await gatehouse(['migrate', folder], {
    env: { GATEHOUSE_DATABASE_URL_FILE: join(folder, 'url') },
  });

  expect(stdout).toContain('The schema is up to date.');
});

it.each([
  [{ GATEHOUSE_DATABASE_URL_FILE: 'postgres://app:pasted@db' }, 'cannot be read (ENOENT)'],
  [{ GATEHOUSE_DATABASE_URL_FILE: 'empty' }, 'is empty'],
  [{ GATEHOUSE_DATABASE_URL_FILE: 'empty', GATEHOUSE_DATABASE_URL: 'pasted' }, 'are both set'],
])('refuses %j, and quotes no value', async (env, fault) => {
  const { code, output } = await gatehouse(['migrate'], { env, cwd: botFolder({ empty: '\n' }) });

  expect(code).toBe(1);
  expect(output).toContain(fault);
  expect(output).not.toContain('pasted');
});
