import { cpSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { botFolder, gatehouse, ROOT, Service } from './support/index.js';

it('runs the quick-start bot on servers of its own, and says how to talk to it', async () => {
  const folder = botFolder();
  cpSync(`${ROOT}examples/quickstart`, folder, { recursive: true, filter: (path) => !path.includes('.gatehouse') });
  const bot = await new Service(['up', folder, '--port', 0]).ready();
  await bot.prints(/gatehouse chat .*\n.*curl .*\/agent\/invoke/);

  const { body } = await bot.post('/agent/invoke', { input: 'hello' });
  const chat = await gatehouse(['chat', folder], { input: 'first\nsecond\n' });

  expect(body.output).toMatch(/Demo agent.*You said: hello/);
  expect(chat.stdout).toMatch(/You said: second\s+I remember this thread. Before that, you said: first/);
  expect(await bot.stop()).toBe(0);
});
