import type { ChannelType } from '@gatehouse/core';
import { afterEach, beforeEach, describe } from '@jest/globals';
import type { FakePlatform } from '../fake-platform.js';
import { describeCapabilities } from './capabilities.js';
import { describeDescriptor } from './descriptor.js';
import { describeEvents } from './events.js';
import { describeFiles } from './files.js';
import { PlatformHarness } from './harness.js';
import { describeListen, describeWebhook } from './intake.js';
import { describeLive } from './live.js';
import { describeSending } from './sending.js';
import { Subject } from './subject.js';

export { ChannelHarness, failureOf, PlatformHarness } from './harness.js';

/**
 * The suite that every channel passes. Await it at the top level of a test file: it starts the fake once to learn
 * what the channel and the fake declare, and defines only the tests that apply.
 */
export async function describeChannel(name: string, type: ChannelType, startFake: () => Promise<FakePlatform>) {
  const sample = await startFake();
  await sample.close();
  const subject = new Subject(type, startFake, sample);

  describe(`${name} as a channel`, () => {
    beforeEach(async () => {
      subject.harness = new PlatformHarness(type, await startFake());
    });

    afterEach(async () => {
      await subject.harness.stop();
      subject.assertNoSecretIn(subject.harness.logs.join('\n'));
    });

    describeDescriptor(subject);
    describeEvents(subject);
    if (subject.channel.webhook) describeWebhook(subject);
    else describeListen(subject);
    describeSending(subject);
    describeCapabilities(subject);
    describeFiles(subject);
    describeLive(subject);
  });
}
export { memoryState } from './memory-state.js';
