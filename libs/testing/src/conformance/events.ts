import { describe, expect, it } from '@jest/globals';
import type { Subject } from './subject.js';

export function describeEvents(subject: Subject): void {
  describe('its events', () => {
    it('carry the text as it was written, and who wrote it', async () => {
      const text = 'Grüße <b>&amp;</b> 👩‍👩‍👧\nsecond line';
      const message = await subject.harness.hear({ thread: 1, from: 2, text });
      expect(message).toMatchObject({ text, addressed: true, sender: { id: subject.fake.senderId(2) } });
      expect(message.sender.name).not.toBe('');
    });

    it('tell messages, threads and senders apart', async () => {
      const first = await subject.harness.hear({ thread: 1, from: 1, text: 'same' });
      const again = await subject.harness.hear({ thread: 1, from: 1, text: 'same' });
      const elsewhere = await subject.harness.hear({ thread: 2, from: 2, text: 'same' });

      expect(new Set([first, again, elsewhere].map(({ platformId }) => platformId)).size).toBe(3);
      expect(again.thread).toEqual(first.thread);
      expect(again.sender).toEqual(first.sender);
      expect(elsewhere.thread.key).not.toBe(first.thread.key);
      expect(elsewhere.sender.id).not.toBe(first.sender.id);
    });

    if (subject.has('direct-messages')) {
      it('count a direct message as addressed with no mention', async () => {
        const message = await subject.harness.hear({ thread: 1, text: 'hello', mention: false });
        expect(message).toMatchObject({ addressed: true, thread: { isGroup: false } });
      });
    }

    if (subject.has('groups')) {
      it('count a mention in a group as addressed, and leave it out of the text', async () => {
        const message = await subject.harness.hear({ thread: 1, group: true, text: 'hello' });
        expect(message).toMatchObject({ text: 'hello', addressed: true, thread: { isGroup: true } });
      });

      it('do not count other talk in a group as addressed', async () => {
        const message = await subject.harness.hear({ thread: 1, group: true, text: 'hello', mention: false });
        expect(message).toMatchObject({ text: 'hello', addressed: false, thread: { isGroup: true } });
      });

      it('put all the people of a group in one thread', async () => {
        const one = await subject.harness.hear({ thread: 1, group: true, from: 1, text: 'hello' });
        const other = await subject.harness.hear({ thread: 1, group: true, from: 2, text: 'hello' });
        expect(other.thread).toEqual(one.thread);
        expect(other.sender.id).not.toBe(one.sender.id);
      });
    }
  });
}
