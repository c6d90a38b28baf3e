import { buffer } from 'node:stream/consumers';
import { type Attachment, ChannelFailure } from '@gatehouse/core';
import type { Account } from './account.js';
import { htmlToText } from './html-text.js';
import { imapFailure, type Inbox, openInbox } from './imap.js';
import { fileParts, nameOf, numberOf, type Part, sizeOf, textParts } from './structure.js';
import { oneLine } from './words.js';

export const MAX_HEADER_BYTES = 128 * 1024;
const MAX_TEXT_BYTES = 512 * 1024;
const MAX_TEXT_PARTS = 20;
const MAX_ATTACHMENTS = 100;
const CHUNK_BYTES = 256 * 1024;
const BY_UID = { uid: true };

type PartRef = { uidValidity: string; uid: number; part: string };

export interface Content {
  text: string;
  /** There was more text than is read. */
  isCut: boolean;
  attachments: Attachment[];
}

/** A mail on the server, of which only what is asked for is fetched. */
export interface StoredMail {
  header: Buffer;
  size: number;
  arrivedAt: number;
  /** Undefined where its structure cannot be read. */
  content(): Promise<Content | undefined>;
  /** The start of its source. */
  opening(): Promise<string>;
}

/** Undefined for a mail that has been deleted. */
export async function fetchMail(inbox: Inbox, uid: number): Promise<StoredMail | undefined> {
  const { client } = inbox;
  const fetch = async (query: Parameters<typeof client.fetchOne>[1]) => {
    const answer = await client.fetchOne(String(uid), query, BY_UID);
    // A closed client gives no answer and no error, which must not pass for a deleted mail.
    if (!client.usable) throw new Error('The connection was closed');
    return answer || undefined;
  };
  const found = await fetch({
    size: true,
    internalDate: true,
    bodyParts: [{ key: 'HEADER', maxLength: MAX_HEADER_BYTES }],
  });
  if (!found) return undefined;
  return {
    header: found.headers ?? Buffer.alloc(0),
    size: found.size ?? 0,
    arrivedAt: new Date(found.internalDate ?? NaN).getTime() || Date.now(),
    async content() {
      const structure = (await fetch({ bodyStructure: true }))?.bodyStructure;
      return structure && contentOf(inbox, uid, structure);
    },
    opening: async () => (await fetch({ source: { maxLength: CHUNK_BYTES } }))?.source?.toString() ?? '',
  };
}

async function contentOf(inbox: Inbox, uid: number, structure: Part): Promise<Content> {
  const [plain, rich] = [textParts(structure, 'text/plain'), textParts(structure, 'text/html')];
  let read = await readText(inbox, uid, plain);
  if (!read.text.trim() && rich[0] !== plain[0]) read = await readText(inbox, uid, rich);

  const attachments = fileParts(structure)
    .slice(0, MAX_ATTACHMENTS)
    .map((part) => ({
      name: oneLine(nameOf(part) ?? '', 255) || undefined,
      type: oneLine(part.type, 100),
      size: sizeOf(part),
      ref: { uidValidity: inbox.uidValidity, uid, part: numberOf(part) } satisfies PartRef,
    }));
  return { ...read, attachments };
}

async function readText({ client }: Inbox, uid: number, parts: Part[]): Promise<Omit<Content, 'attachments'>> {
  const runs: { isHtml: boolean; source: string }[] = [];
  let room = MAX_TEXT_BYTES;
  for (const part of parts.slice(0, MAX_TEXT_PARTS)) {
    if (room <= 0 || part.size === 0) continue;
    const { content } = await client.download(String(uid), numberOf(part), { ...BY_UID, maxBytes: room });
    const bytes = content ? await buffer(content) : Buffer.alloc(0);
    if (!client.usable) throw new Error('The connection was closed');
    room -= bytes.length;
    const isHtml = part.type === 'text/html';
    const last = runs.at(-1);
    if (last?.isHtml === isHtml) last.source += `\n${bytes.toString()}`;
    else runs.push({ isHtml, source: bytes.toString() });
  }
  const texts = await Promise.all(
    runs.map(async ({ isHtml, source }) => (isHtml ? htmlToText(source, 'theirs') : source)),
  );
  return { text: texts.join('\n').replaceAll('\r\n', '\n'), isCut: room <= 0 || parts.length > MAX_TEXT_PARTS };
}

/** Streams one part, over a connection of its own. */
export async function download(
  account: Account,
  { ref }: Attachment,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array>> {
  const { uidValidity, uid, part } = ref as PartRef;
  const { client, ...inbox } = await openInbox(account, signal);
  const failure = (error: unknown) => {
    client.close();
    return imapFailure(error);
  };

  async function* chunksOf(content: AsyncIterable<Uint8Array>) {
    try {
      yield* content;
      if (!client.usable) throw new Error('The connection was closed');
    } catch (error) {
      throw failure(error);
    } finally {
      client.close();
    }
  }

  try {
    // After a new UIDVALIDITY this UID is another mail, perhaps another person's.
    const options = { ...BY_UID, chunkSize: CHUNK_BYTES, decodeText: false };
    const found = inbox.uidValidity === uidValidity ? await client.download(String(uid), part, options) : undefined;
    if (found?.content) return chunksOf(found.content.on('error', () => undefined));
    throw new ChannelFailure(
      client.usable ? 'rejected' : 'retry',
      'The mail with this file was not found in the inbox.',
    );
  } catch (error) {
    throw failure(error);
  }
}
