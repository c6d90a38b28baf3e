import {
  type Channel,
  ChannelFailure,
  type FileRef,
  messageOf,
  type Notices,
  type Outgoing,
  renderParts,
} from '@gatehouse/core';
import { noticesOf } from './endings.js';
import type { Files } from './files.js';

type Reply = Pick<Outgoing, 'to' | 'key' | 'executionId'> & { files: FileRef[]; notices: Notices };

/**
 * A reply's text parts, and its files as the channel takes them. The others are named in a notice.
 * A file that expires between attempts moves no part that may have been sent.
 */
export async function withFiles(texts: Outgoing[], reply: Reply, channel: Channel, files: Files): Promise<Outgoing[]> {
  const { files: refs, notices, ...base } = reply;
  const about = { kind: 'reply' } as const;
  const all = await Promise.all(
    refs.map(async (ref) => ({ ...files.outgoing(ref), isKept: await files.has(ref) })),
  ).catch((error: unknown) => {
    throw new ChannelFailure('retry', messageOf(error));
  });
  const taken = all.filter((file) => channel.files?.takes(file, base.to));
  const noticeFor = (unsent: { name: string }[], key: string): Outgoing[] =>
    noticesOf(
      unsent.map(({ name }) => ({ name, notice: 'filesNotSent' })),
      { ...files.config, notices },
    )
      .flatMap(({ text }) => (channel.format ? renderParts(text, channel.format) : text))
      .map((text, index) => ({
        ...base,
        text,
        key: `${key}.n${index}`,
        about: { kind: 'notice', notice: 'filesNotSent' },
      }));

  if (!channel.files?.withText) {
    const fileParts = taken.flatMap((file, index) => {
      const key = `${base.key}.f${index}`;
      return file.isKept ? { ...base, about, text: '', key, files: [file] } : noticeFor([file], key);
    });
    return [
      ...texts,
      ...fileParts,
      ...noticeFor(
        all.filter((file) => !taken.includes(file)),
        base.key,
      ),
    ];
  }
  const sent = taken.filter(({ isKept }) => isKept);
  const last = texts.at(-1) ?? { ...base, about, text: '' };
  const parts = sent.length > 0 ? [...texts.slice(0, -1), { ...last, files: sent }] : texts;
  return [
    ...parts,
    ...noticeFor(
      all.filter((file) => !sent.includes(file)),
      base.key,
    ),
  ];
}
