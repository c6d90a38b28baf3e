import type { NativeStream, TaskCard, Typing } from '@gatehouse/core';
import { describe, expect, it } from '@jest/globals';
import { ChannelHarness } from './harness.js';
import { hostileMarkdown, markersIn } from './markdown.js';
import type { Subject } from './subject.js';

const THOUGHT = { id: 'thought', title: 'Thinking…', detail: 'Find the order first' };
const OPENED: TaskCard = { title: 'Refund order 7', rows: [{ ...THOUGHT, status: 'in_progress' }] };
const FINISHED: TaskCard = {
  title: OPENED.title,
  rows: [
    { ...THOUGHT, status: 'complete' },
    { id: 'call-1', title: 'refund 7', status: 'error' },
  ],
  link: 'https://bot.example.com/open/1',
};

export function describeLive(subject: Subject): void {
  const { channel } = subject;
  if (!subject.has('network')) return;
  if (channel.typing) describeTyping(subject);
  if ('editEveryMs' in channel) describeGrowingByEdits(subject);
  if (channel.cards) describeCards(subject);
  if (channel.stream) describeStream(subject);
}

/** Any egress replica may take the next step of a reply. */
const replicaOf = ({ type, fake, harness }: Subject) =>
  new ChannelHarness(type, fake, { state: harness.state }).channel;

function describeTyping(subject: Subject): void {
  const typing = () => subject.channel.typing as Typing;

  describe('typing', () => {
    it('can be shown again and again, lasts a while, and leaves no message', async () => {
      const { to } = await subject.harness.reply('an answer');
      await typing().show(to, 'a question');
      await replicaOf(subject).typing?.show(to, '');
      expect(typing().lastsMs).toBeGreaterThanOrEqual(1000);
      expect(subject.fake.shown(1)).toEqual([]);
    });

    it('asks for a retry when the platform cannot be reached', async () => {
      const { to } = await subject.harness.reply('an answer');
      const cutOff = new ChannelHarness(subject.type, await subject.unreachable());
      expect((await subject.failureOf(cutOff.channel.typing?.show(to, 'a question'))).kind).toBe('retry');
    });

    if ('isTyping' in subject.fake) {
      it('shows in the thread that asked alone, and is gone after the reply', async () => {
        const { harness, channel, fake } = subject;
        const reply = await harness.reply('an answer');
        await harness.reply('elsewhere', { thread: 2 });
        await typing().show(reply.to, 'a question');
        expect([fake.isTyping?.(1), fake.isTyping?.(2)]).toEqual([true, false]);
        await channel.send(reply);
        await typing().clear?.(reply.to);
        expect(fake.isTyping?.(1)).toBe(false);
      });
    }

    if ('withhold' in subject.fake) {
      it('names itself when the account lacks it', async () => {
        const { to } = await subject.harness.reply('an answer');
        subject.fake.withhold?.('typing');
        expect(await subject.failureOf(typing().show(to, 'a question'))).toMatchObject(lastingRefusalOf('typing'));
      });
    }
  });
}

function describeGrowingByEdits(subject: Subject): void {
  describe('editEveryMs', () => {
    it.each([false, true])('lets one message grow, through half-written Markdown (group: %s)', async (group) => {
      const { harness, channel } = subject;
      const first = await harness.reply('w1w', { thread: 1, group });
      expect(channel.editEveryMs?.(first.to)).toBeGreaterThan(0);
      const sent = await channel.send(first);
      for (const draft of ['w1w **w2w', 'w1w **w2w** [w3w](https://exa', 'w1w **w2w** w3w\n\n```js\nw4w <']) {
        await replicaOf(subject).edit?.(sent, { ...harness.part(first.to, draft), key: first.key });
        expect(harness.shownTexts().map(markersIn)).toEqual([markersIn(draft)]);
      }
    });
  });
}

function describeCards(subject: Subject): void {
  describe('cards', () => {
    it('ride on a message with its text', async () => {
      await subject.channel.send({ ...(await subject.harness.reply('an answer')), card: FINISHED });
      expect(subject.fake.shown(1)).toMatchObject([{ text: expect.stringContaining('an answer'), card: FINISHED }]);
    });

    if ('edit' in subject.channel) {
      it('can stand alone, and are changed and removed by an edit', async () => {
        const { harness, channel, fake } = subject;
        const reply = await harness.reply('an answer');
        const sent = await channel.send({ ...reply, text: '', card: OPENED });
        expect(fake.shown(1).map(({ card }) => card)).toEqual([OPENED]);
        await channel.edit?.(sent, { ...reply, card: FINISHED });
        expect(fake.shown(1).map(({ card }) => card)).toEqual([FINISHED]);
        await channel.edit?.(sent, reply);
        expect(fake.shown(1).map(({ card }) => card)).toEqual([undefined]);
      });
    }

    if ('withhold' in subject.fake) {
      it('name themselves when the account lacks them, and the text can then go alone', async () => {
        const { harness, channel, fake } = subject;
        const reply = await harness.reply('an answer');
        fake.withhold?.('cards');
        expect(await subject.failureOf(channel.send({ ...reply, card: FINISHED }))).toMatchObject(
          lastingRefusalOf('cards'),
        );
        await channel.send(reply);
        expect(harness.shownTexts()).toEqual([expect.stringContaining('an answer')]);
      });
    }
  });
}

function describeStream(subject: Subject): void {
  const stream = () => subject.channel.stream as NativeStream;
  async function started(text: string, card?: TaskCard) {
    const reply = await subject.harness.reply('the whole answer');
    return { reply, sent: await stream().start(reply.to, reply.key, { text, card }) };
  }

  describe('stream', () => {
    it('grows one message in the thread that asked, wherever it is supported, from any replica', async () => {
      const { harness, fake } = subject;
      const replies = [await harness.reply('one'), await harness.reply('two', { thread: 2, group: true })];
      expect(replies.map(({ to }) => stream().supports(to))).toContain(true);
      for (const [index, { to, key }] of replies.entries()) {
        if (!stream().supports(to)) continue;
        const sent = await stream().start(to, key, { text: 'one ' });
        await replicaOf(subject).stream?.append(sent, { text: 'two ' });
        expect(fake.shown(index + 1)).toMatchObject([{ text: 'one two ', growing: true }]);
        await replicaOf(subject).stream?.stop(sent, { text: 'three' });
        expect(fake.shown(index + 1)).toMatchObject([{ text: 'one two three', growing: false }]);
      }
    });

    it('carries hostile Markdown whole, a few words at a time', async () => {
      const [first = '', ...rest] = hostileMarkdown().match(/(?:\S+\s*){1,5}/g) ?? [];
      const { sent } = await started(first);
      for (const text of rest) await stream().append(sent, { text });
      await stream().stop(sent, { text: '' });
      expect(subject.harness.shownTexts().map(markersIn)).toEqual([markersIn(hostileMarkdown())]);
    });

    it('takes as many bytes as it says, in one chunk', async () => {
      const text = 'wörd🙂 '.repeat(Math.floor(stream().maxBytes / 10));
      const { sent } = await started(text);
      await stream().stop(sent, { text: '' });
      expect(subject.harness.shownTexts()).toEqual([text]);
      expect(stream().maxAgeMs).toBeGreaterThan(0);
    });

    it('fails once the platform has ended it, and is mended by an edit', async () => {
      const { reply, sent } = await started('the ');
      subject.fake.expireStreams?.(1);
      expect((await subject.failureOf(stream().append(sent, { text: 'whole ' }))).kind).toBe('rejected');
      await subject.channel.edit?.(sent, reply);
      expect(subject.fake.shown(1)).toMatchObject([{ text: reply.text, growing: false }]);
    });

    it('is mended by an edit when its writer died before stopping it', async () => {
      const { reply, sent } = await started('the ');
      await replicaOf(subject).edit?.(sent, reply);
      expect(subject.fake.shown(1)).toMatchObject([{ text: reply.text, growing: false }]);
    });

    if (subject.channel.cards) {
      it("updates its card in place, and shows a row's detail once", async () => {
        const { sent } = await started('', OPENED);
        await stream().append(sent, { text: 'an ', card: OPENED, shownCard: OPENED });
        expect(subject.fake.shown(1).map(({ card }) => card)).toEqual([OPENED]);
        await stream().stop(sent, { text: 'answer', card: FINISHED, shownCard: OPENED });
        expect(subject.fake.shown(1)).toMatchObject([{ text: 'an answer', card: FINISHED }]);
      });
    }

    if ('pressStop' in subject.fake) {
      it("reports the platform's stop button as an event in the thread, and as the end of the stream", async () => {
        const { harness, fake } = subject;
        const question = await harness.hear({ thread: 1, text: 'a question' });
        const sent = await stream().start(question.replyTo, 'reply-1', { text: 'the ' });
        const press = fake.pressStop?.({ thread: 1 });
        const events = press && (await harness.receive(press));
        expect(events).toMatchObject([{ kind: 'stop', thread: question.thread, sender: question.sender }]);
        expect((await subject.failureOf(stream().append(sent, { text: 'rest' }))).kind).toBe('stopped');
      });
    }

    if ('withhold' in subject.fake) {
      it('names itself when the account lacks it', async () => {
        subject.fake.withhold?.('stream');
        expect(await subject.failureOf(started('the '))).toMatchObject(lastingRefusalOf('stream'));
        expect(subject.fake.shown(1)).toEqual([]);
      });
    }
  });
}

const lastingRefusalOf = (capability: string) => ({
  kind: 'unsupported',
  details: { capability, wholeConnection: true },
});
