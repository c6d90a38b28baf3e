import { hash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { Attachment, Channel } from '@gatehouse/core';
import { describe, expect, it } from '@jest/globals';
import type { FakeFile } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { outgoingFile, samplePng } from '../sample-files.js';
import { ChannelHarness } from './harness.js';
import type { Subject } from './subject.js';

const SIZE = 200_000;

const digestOf = ({ bytes }: Pick<FakeFile, 'bytes'>) => hash('sha256', bytes);

async function download(channel: Channel, attachment: Attachment, signal = new AbortController().signal) {
  return { bytes: await buffer((await channel.download?.(attachment, signal)) as AsyncIterable<Uint8Array>) };
}

export function describeFiles(subject: Subject): void {
  if ('download' in subject.channel) describeDownload(subject);
  if (subject.channel.files && subject.has('network')) describeSendingFiles(subject);
}

function describeDownload(subject: Subject): void {
  async function hear(file: FakeFile, text = '') {
    const message = await subject.harness.hear({ thread: 1, text, file });
    expect(message.attachments).toEqual([expect.objectContaining({ ref: expect.anything() })]);
    return { message, attachment: message.attachments?.[0] as Attachment };
  }

  describe('download', () => {
    it('gives each file byte for byte, on a replica that never heard it', async () => {
      const files = [samplePng(SIZE), samplePng(SIZE)];
      const attachments = [];
      for (const file of files) attachments.push((await hear(file, 'look')).attachment);
      const replica = new ChannelHarness(subject.type, subject.fake).channel;
      const downloaded = await Promise.all(attachments.map((attachment) => download(replica, attachment)));
      expect(downloaded.map(digestOf)).toEqual(files.map(digestOf));
    });

    it('keeps the text that came with a file, and puts no secret in the message', async () => {
      const { message } = await hear(samplePng(), 'what is this?');
      expect(message.text).toContain('what is this?');
      subject.assertNoSecretIn(JSON.stringify(message));
    });

    it('hears a file that came with no text', async () => {
      expect((await hear(samplePng())).message.addressed).toBe(true);
    });

    if (!subject.has('network')) return;

    it('stops when its signal aborts', async () => {
      const { attachment } = await hear(samplePng(SIZE));
      await expect(download(subject.channel, attachment, AbortSignal.abort())).rejects.toBeDefined();
    });

    it('asks for a retry when the platform has gone away', async () => {
      const gone = await subject.startFake();
      const harness = new ChannelHarness(subject.type, gone);
      const message = await harness.receiveMessage(gone.say({ thread: 1, text: '', file: samplePng(SIZE) }));
      await harness.stop();
      await gone.close();
      const failure = await subject.failureOf(download(harness.channel, message.attachments?.[0] as Attachment));
      // A kept-alive connection may break after the request has left. A download is safe to repeat either way.
      expect(['retry', 'uncertain']).toContain(failure.kind);
    });
  });
}

function describeSendingFiles(subject: Subject): void {
  /** Some platforms fetch a file from its link, so it is served until the test has looked. */
  async function withPicture(test: (picture: FakeFile, send: (channel: Channel) => Promise<unknown>) => Promise<void>) {
    const picture = samplePng(SIZE);
    const host = await startFakeServer((_, response) => {
      response.writeHead(200, { 'content-type': picture.type }).end(picture.bytes);
    });
    try {
      const { files } = subject.channel;
      const reply = await subject.harness.reply('here it is');
      const file = outgoingFile(picture, `${host.url}/files/1/${picture.name}`);
      expect(files?.takes(file, reply.to)).toBe(true);
      await test(picture, (channel) =>
        channel.send({ ...reply, text: files?.withText ? reply.text : '', files: [file] }),
      );
    } finally {
      await host.close();
    }
  }

  describe('files', () => {
    it('arrive byte for byte in the thread that asked, from a replica that never heard it', () =>
      withPicture(async (picture, send) => {
        const { type, fake } = subject;
        expect(await send(new ChannelHarness(type, fake).channel)).toEqual({ id: expect.stringMatching(/./) });
        expect((await fake.shownFiles?.(1))?.map(digestOf)).toEqual([digestOf(picture)]);
        expect(await fake.shownFiles?.(2)).toEqual([]);
      }));

    it('ask for a retry when the platform cannot be reached', () =>
      withPicture(async (_, send) => {
        const cutOff = new ChannelHarness(subject.type, await subject.unreachable());
        expect((await subject.failureOf(send(cutOff.channel))).kind).toBe('retry');
      }));

    if (!subject.channel.files?.withText) return;

    it('come with their text', () =>
      withPicture(async (_, send) => {
        await send(subject.channel);
        expect(subject.harness.shownTexts()).toEqual([expect.stringContaining('here it is')]);
      }));
  });
}
