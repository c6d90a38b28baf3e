import { type Attachment, ChannelFailure, type FileSupport } from '@gatehouse/core';
import type { APIMessage } from 'discord-api-types/v10';
import type { Context } from './descriptor.js';
import type { FileRef } from './parse.js';
import type { Api } from './transport.js';

// What every server takes. Boosted ones take more.
const MAX_FILE_BYTES = 10 * 2 ** 20;
const EXPIRY_MARGIN_MS = 60_000;

export const files: FileSupport = { takes: ({ size }) => size <= MAX_FILE_BYTES };

/** A file's link is signed, and needs no token. */
export async function download(context: Context, api: Api, { ref }: Attachment, signal: AbortSignal) {
  const file = ref as FileRef;
  const url = hasExpired(file.url) ? await renewLink(api, file, signal) : file.url;
  return (await context.fetchFile({ url, signal })).body;
}

function hasExpired(url: string): boolean {
  const expiresAt = Number.parseInt(URL.parse(url)?.searchParams.get('ex') ?? '', 16) * 1000;
  return expiresAt < Date.now() + EXPIRY_MARGIN_MS;
}

async function renewLink(api: Api, { id, channelId, messageId }: FileRef, signal: AbortSignal): Promise<string> {
  const message = await api<APIMessage>('GET', `/channels/${channelId}/messages/${messageId}`, { signal });
  const forwarded = message.message_snapshots?.flatMap((snapshot) => snapshot.message.attachments) ?? [];
  const file = [...message.attachments, ...forwarded].find((attachment) => attachment.id === id);
  if (!file) throw new ChannelFailure('rejected', 'The file has been removed from its Discord message');
  return file.url;
}
