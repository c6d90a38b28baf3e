import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput, type Webhook, type WebhookRequest } from '@gatehouse/core';
import { describe, expect, it } from '@jest/globals';
import { until } from '../until.js';
import { ChannelHarness } from './harness.js';
import type { Subject } from './subject.js';

const hello = { thread: 1, text: 'hello' };

// Time for a wrong acknowledgement to arrive. A slow machine can miss one, but cannot fail a right channel.
const EARLY_ACK_WINDOW_MS = 200;

export function describeWebhook(subject: Subject): void {
  const webhook = (harness: ChannelHarness = subject.harness) => harness.channel.webhook as Webhook;
  const signedRequest = () => subject.fake.say(hello).request as WebhookRequest;

  describe('its webhook', () => {
    it('leaves the acknowledgement to its caller, who stores first', async () => {
      const { events, answer } = await webhook().parse(signedRequest());
      expect(events).toHaveLength(1);
      expect(Math.floor(answer.status / 100)).toBe(2);
      expect(webhook().patienceMs).toBeGreaterThan(0);
    });

    it('gives a redelivery the same ids, on any replica', async () => {
      const delivery = subject.fake.say(hello);
      const { platformId, thread, sender } = await subject.harness.receiveMessage(delivery);
      const replica = new ChannelHarness(subject.type, subject.fake);
      expect(await replica.receiveMessage(delivery)).toMatchObject({ platformId, thread, sender });
    });

    it.each(['', '{"cut', 'null', '[]', '\0\uFFFD'])('calls the body %j bad input', async (body) => {
      const parsing = async () => webhook().parse({ ...signedRequest(), body: Buffer.from(body) });
      await expect(parsing).rejects.toThrow(BadInput);
    });

    if (!subject.has('signature')) return;

    it('refuses a body that was changed after it was signed', async () => {
      const request = signedRequest();
      const body = Buffer.from(request.body.toString().replace('hello', 'jello'));
      expect(await webhook().verify({ ...request, body })).toBe(false);
    });

    it('refuses a missing or garbled signature', async () => {
      const request = signedRequest();
      const garbled = Object.fromEntries(Object.keys(request.headers).map((name) => [name, 'é']));
      expect(await webhook().verify({ ...request, headers: {} })).toBe(false);
      expect(await webhook().verify({ ...request, headers: garbled })).toBe(false);
    });

    it('refuses a signature made with another secret', async () => {
      const stranger = new ChannelHarness(subject.type, subject.withWrongSecrets());
      expect(await webhook(stranger).verify(signedRequest())).toBe(false);
    });
  });
}

export function describeListen(subject: Subject): void {
  describe('its listener', () => {
    it('reports health before anyone writes, and ends when its signal aborts', async () => {
      const listening = subject.harness.listen();
      await listening.healthy();
      await listening.stop();
      await expect(listening.ended).resolves.toBeUndefined();
    });

    if (subject.has('acknowledgement'))
      it('acknowledges nothing until it is stored', async () => {
        const steps: string[] = [];
        subject.harness.beforeStore = async () => {
          await sleep(EARLY_ACK_WINDOW_MS);
          steps.push('stored');
        };
        subject.harness.listen();
        if (await subject.fake.say(hello).accepted()) steps.push('acknowledged');
        expect(steps).toEqual(['stored', 'acknowledged']);
      });

    it('gets an event again after its store failed', async () => {
      const { harness, fake } = subject;
      let failed = false;
      harness.beforeStore = () => {
        if (failed) return;
        failed = true;
        throw new Error('The broker is away');
      };
      fake.say(hello);
      await until(() => {
        harness.listen();
        return harness.stored.length;
      });
      expect(harness.stored).toMatchObject([{ text: 'hello' }]);
    });

    it('gives a redelivery the same ids, after a restart too', async () => {
      const { harness, fake } = subject;
      const delivery = fake.say(hello);
      const { platformId, thread, sender } = await harness.receiveMessage(delivery);
      await harness.listen().stop();
      await harness.listen().healthy();
      delivery.repeat();
      expect(await until(() => harness.stored[1])).toMatchObject({ platformId, thread, sender });
    });

    it('asks for a retry when the platform cannot be reached', async () => {
      const cutOff = new ChannelHarness(subject.type, await subject.unreachable());
      expect((await subject.failureOf(cutOff.listen().ended)).kind).toBe('retry');
    });

    if (subject.secretVariables.length === 0) return;

    it('blames wrong credentials', async () => {
      const stranger = new ChannelHarness(subject.type, subject.withWrongSecrets());
      expect((await subject.failureOf(stranger.listen().ended)).kind).toBe('credentials');
    });
  });
}
