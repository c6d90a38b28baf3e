import { outgoingFile, PlatformHarness, samplePng, startFakeTelegram } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import telegram from './index.js';

it('sends a picture that Telegram cannot decode as a document, in reply to the question', async () => {
  const harness = new PlatformHarness(telegram, await startFakeTelegram());
  try {
    const reply = await harness.reply('here', { thread: 1, group: true });
    const broken = { ...samplePng(), bytes: Buffer.alloc(200) };
    await harness.channel.send({ ...reply, text: '', files: [outgoingFile(broken)] });
    expect(harness.fake.callsOf('sendPhoto')).toHaveLength(1);
    expect(harness.fake.callsOf('sendDocument')).toMatchObject([
      { document: { name: 'chart.png' }, reply_parameters: { message_id: 1 } },
    ]);
  } finally {
    await harness.stop();
  }
});
