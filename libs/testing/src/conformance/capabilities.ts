import type { Button } from '@gatehouse/core';
import { describe, expect, it } from '@jest/globals';
import { ChannelHarness } from './harness.js';
import type { Subject } from './subject.js';

const APPROVE: Button = { label: 'Approve', value: 'a'.repeat(64), decision: 'approve' };
const BUTTONS: Button[] = [APPROVE, { label: 'Reject', value: 'r:1', decision: 'reject' }];

export function describeCapabilities(subject: Subject): void {
  const { channel } = subject;
  if ('findSent' in channel && subject.has('network')) describeFindSent(subject);
  if ('probe' in channel) describeProbe(subject);
  if ('edit' in channel) describeEdit(subject);
  if (channel.buttons) describeButtons(subject);
  if ('pace' in channel) describePace(subject);
}

function describeFindSent(subject: Subject): void {
  describe('findSent', () => {
    it('finds a message by its key, among others with the same text', async () => {
      const { harness, channel } = subject;
      const since = new Date();
      const reply = await harness.reply('same');
      await channel.send({ ...reply, key: `${reply.key}0` });
      await harness.hearReceipts();
      expect(await channel.findSent?.(reply, since)).toBeUndefined();

      const sent = await channel.send(reply);
      await channel.send({ ...reply, key: `0${reply.key}` });
      await harness.hearReceipts();
      expect(await channel.findSent?.(reply, since)).toEqual(sent);
    });

    it('finds a message whose answer was lost, from another replica', async () => {
      const { harness, channel, type, fake } = subject;
      const since = new Date();
      const reply = await harness.reply('an answer');
      fake.failSends('drop-answer');
      await subject.failureOf(channel.send(reply));
      await harness.hearReceipts();
      const replica = new ChannelHarness(type, fake, { state: harness.state });
      expect(await replica.channel.findSent?.(reply, since)).toEqual({ id: expect.any(String) });
    });

    it('fails when it cannot look, and does not say "not sent"', async () => {
      const reply = await subject.harness.reply('an answer');
      const cutOff = new ChannelHarness(subject.type, await subject.unreachable());
      expect((await subject.failureOf(cutOff.channel.findSent?.(reply, new Date()))).kind).toBe('retry');
    });
  });
}

function describeProbe(subject: Subject): void {
  describe('probe', () => {
    it('passes while the platform answers, and fails when it cannot be reached', async () => {
      await subject.channel.probe?.();
      const cutOff = new ChannelHarness(subject.type, await subject.unreachable());
      expect((await subject.failureOf(cutOff.channel.probe?.())).kind).toBe('retry');
    });

    if (subject.secretVariables.length === 0) return;

    it('blames wrong credentials', async () => {
      const stranger = new ChannelHarness(subject.type, subject.withWrongSecrets());
      expect((await subject.failureOf(stranger.channel.probe?.())).kind).toBe('credentials');
    });
  });
}

function describeEdit(subject: Subject): void {
  describe('edit', () => {
    it('replaces one message and removes its buttons, however often it is repeated', async () => {
      const { harness, channel, fake } = subject;
      const reply = await harness.reply('before');
      const sent = await channel.send({ ...reply, buttons: channel.buttons ? BUTTONS : undefined });
      await channel.send(harness.part(reply.to, 'untouched'));

      const replacement = { ...harness.part(reply.to, 'after'), key: reply.key };
      await channel.edit?.(sent, replacement);
      await channel.edit?.(sent, replacement);
      expect(fake.shown(1)).toMatchObject([
        { text: expect.stringContaining('after'), buttons: [] },
        { text: expect.stringContaining('untouched') },
      ]);
    });
  });
}

function describeButtons(subject: Subject): void {
  describe('buttons', () => {
    const places = subject.has('groups') ? [false, true] : [false];
    it.each(places)("come back as a press in the question's thread (group: %s)", async (group) => {
      const { harness, channel, fake } = subject;
      const question = await harness.hear({ thread: 1, group, text: 'do it' });
      await channel.send({ ...harness.part(question.replyTo, 'May I?'), buttons: BUTTONS });
      const [message] = fake.shown(1);
      if (!message || !fake.press) throw new Error('The fake has no button to press');
      expect(message.buttons).toEqual(BUTTONS.map(({ label, value }) => ({ label, value })));

      const press = { thread: 1, group, from: group ? 2 : 1, message, value: APPROVE.value };
      const events = [...(await harness.receive(fake.press(press))), ...(await harness.receive(fake.press(press)))];
      const sender = { id: fake.senderId(press.from) };
      const expected = { kind: 'press', value: APPROVE.value, thread: question.thread, sender };
      expect(events).toMatchObject([expected, expected]);
      expect(new Set([question, ...events].map(({ platformId }) => platformId)).size).toBe(3);

      await channel.send(harness.part(events[0]?.replyTo ?? {}, 'Done'));
      expect(fake.shown(1)).toHaveLength(2);
    });
  });
}

function describePace(subject: Subject): void {
  describe('pace', () => {
    it('gives every reply in a thread the same usable rules', async () => {
      const { harness, channel } = subject;
      const rules = channel.pace?.((await harness.reply('one')).to, 'send') ?? [];
      expect(channel.pace?.((await harness.reply('other')).to, 'send')).toEqual(rules);
      expect(rules.length).toBeGreaterThan(0);
      expect(new Set(rules.map(({ key }) => key)).size).toBe(rules.length);
      expect(rules.filter(({ everyMs, burst }) => everyMs > 0 && burst >= 1)).toEqual(rules);
    });
  });
}
