import { type FailureKind, parseJson } from '@gatehouse/core';
import { describe, expect, it } from '@jest/globals';
import type { SendFault } from '../fake-platform.js';
import { ChannelHarness } from './harness.js';
import { hostileMarkdown, longMarkdown, markersIn } from './markdown.js';
import type { Subject } from './subject.js';

const FAULTS: { fault: SendFault; kind: FailureKind; shown: number; details?: Record<string, unknown> }[] = [
  { fault: 'rate-limit', kind: 'retry', shown: 0, details: { retryAfterMs: 1000 } },
  { fault: 'server-error', kind: 'uncertain', shown: 0 },
  { fault: 'drop-answer', kind: 'uncertain', shown: 1 },
  { fault: 'hang', kind: 'uncertain', shown: 1, details: { timedOut: true } },
  { fault: 'forbidden', kind: 'rejected', shown: 0 },
  { fault: 'bad-credentials', kind: 'credentials', shown: 0 },
];

export function describeSending(subject: Subject): void {
  async function sendWhole(markdown: string): Promise<string[]> {
    const { harness, channel } = subject;
    const { replyTo } = await harness.hear({ thread: 1, text: 'a question' });
    for (const part of harness.parts(replyTo, markdown)) await channel.send(part);
    return harness.shownTexts();
  }

  describe('its sends', () => {
    it('each get an id of their own', async () => {
      const { harness, channel } = subject;
      const one = await channel.send(await harness.reply('one'));
      const other = await channel.send(await harness.reply('other'));
      expect(one.id).toMatch(/./);
      expect(other.id).not.toBe(one.id);
    });

    if (!subject.has('network')) return;

    it('land in the thread that asked, from a replica that never heard it', async () => {
      const { harness, type, fake } = subject;
      const first = await harness.reply('first', { thread: 1 });
      const second = await harness.reply('second', { thread: 2, group: true });
      const replica = new ChannelHarness(type, fake).channel;
      await replica.send(second);
      await replica.send(first);
      expect(harness.shownTexts(1)).toEqual([expect.stringContaining('first')]);
      expect(harness.shownTexts(2)).toEqual([expect.stringContaining('second')]);
    });

    it('carry hostile Markdown whole', async () => {
      const markdown = hostileMarkdown();
      expect(markersIn((await sendWhole(markdown)).join('\n'))).toEqual(markersIn(markdown));
    });

    const { format } = subject.channel;
    if (format) {
      it('carry a long reply whole and in order, each part as it was rendered', async () => {
        const markdown = longMarkdown(format.maxLength);
        const shown = await sendWhole(markdown);
        expect(shown.length).toBeGreaterThan(1);
        expect(markersIn(shown.join('\n'))).toEqual(markersIn(markdown));
        const rendered = subject.harness.parts({}, markdown).map(({ text }) => text);
        expect(shown.map(markersIn)).toEqual(rendered.map(markersIn));
        // What is rendered as JSON is taken apart by `send`.
        expect(shown).toEqual(rendered.map((text) => expect.stringContaining(parseJson(text) ? '' : text)));
      });
    }

    it.each(FAULTS)('call $fault "$kind", and do not try again', async ({ fault, kind, shown, details = {} }) => {
      const { harness, channel, fake } = subject;
      const reply = await harness.reply('an answer');
      fake.failSends(fault);
      const failure = await subject.failureOf(channel.send(reply));
      const namesNoWait = fault === 'rate-limit' && !subject.has('retry-after');
      expect({ kind: failure.kind, ...failure.details }).toMatchObject({ kind, ...(!namesNoWait && details) });
      expect(fake.shown(1)).toHaveLength(shown);
    });

    it('ask for a retry when the platform cannot be reached', async () => {
      const reply = await subject.harness.reply('an answer');
      const cutOff = new ChannelHarness(subject.type, await subject.unreachable());
      expect((await subject.failureOf(cutOff.channel.send(reply))).kind).toBe('retry');
    });
  });
}
