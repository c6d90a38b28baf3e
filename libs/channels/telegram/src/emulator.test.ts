import { createRequire } from 'node:module';
import { ChannelHarness, until } from '@gatehouse/testing';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import telegram from './index.js';

const TelegramServer = createRequire(import.meta.url)('telegram-test-api');
const TOKEN = '666:emulated-token';

describe('against an emulator that we did not write', () => {
  let server: any;
  let harness: ChannelHarness;

  beforeAll(async () => {
    server = new TelegramServer({ host: '127.0.0.1', storeTimeout: 3600 });
    // Its constructor takes port 0 for "not given".
    server.config.port = 0;
    await server.start();
    const apiBaseUrl = `http://127.0.0.1:${server.server.address().port}`;
    const connection = { botTokenEnvVar: 'TOKEN', apiBaseUrl, pollIntervalSeconds: 0.02 };
    harness = new ChannelHarness(telegram, { connection, env: { TOKEN } });
    await harness.listen().healthy();
  });

  afterAll(async () => {
    await harness.stop();
    await server.stop();
  });

  it('hears a question, asks with buttons, takes the press and removes the buttons', async () => {
    const person = server.getClient(TOKEN, { userId: 41, chatId: 41 });
    const shown = () => server.storage.botMessages.map(({ message }: any) => message);

    await server.addUserMessage(person.makeMessage('deploy'));
    const question = await until(() => harness.stored[0]);
    expect(question).toMatchObject({ kind: 'message', text: 'deploy', addressed: true, sender: { id: '41' } });

    const buttons = [{ label: 'Approve', value: 'a:1', decision: 'approve' as const }];
    const sent = await harness.channel.send({ ...harness.part(question.replyTo, '**May I?**'), buttons });
    const keyboard = { inline_keyboard: [[{ text: 'Approve', callback_data: 'a:1' }]] };
    expect(shown()).toMatchObject([{ chat_id: 41, text: '<b>May I?</b>', reply_markup: keyboard }]);

    await server.addUserCallback(person.makeCallbackQuery('a:1'));
    const press = await until(() => harness.stored[1]);
    expect(press).toMatchObject({ kind: 'press', value: 'a:1', thread: question.thread, sender: question.sender });

    await harness.channel.edit?.(sent, harness.part(question.replyTo, 'Approved'));
    expect(shown()).toMatchObject([{ text: 'Approved', reply_markup: { inline_keyboard: [] } }]);
    expect(harness.logs).toEqual([]);
  });
});
