import { cpSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { atEnd, botFolder, ROOT, writeFiles } from './support/index.js';

const { startTestBot } = await import(`${ROOT}dist/bin/testing.js`);

it("runs an author's bot on mocks and servers of its own, through an approval", async () => {
  const folder = botFolder();
  cpSync(`${ROOT}examples/quickstart`, folder, { recursive: true, filter: (path) => !path.endsWith('.gatehouse') });
  writeFiles(folder, {
    '.env': 'GATEHOUSE_DATABASE_URL=not-for-tests',
    'gateways/support.json': { type: 'telegram', botTokenEnvVar: 'UNSET_TOKEN' },
  });
  const bot = await startTestBot(folder);
  atEnd(() => bot.stop());
  const thread = bot.thread();

  expect(await thread.say('refund 250')).toMatchObject({ kind: 'approval' });
  expect((await thread.say('approve')).text).toContain('Refunded 250');
  expect((await bot.thread({ connection: 'support' }).say('hello')).text).toContain('You said: hello');
});

it('says why a bot does not start', async () => {
  await expect(startTestBot(botFolder())).rejects.toThrow('agent.json');
});
