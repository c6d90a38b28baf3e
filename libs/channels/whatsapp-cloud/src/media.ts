import {
  type Attachment,
  type ChannelContext,
  ChannelFailure,
  FILE_TIMEOUT_MS,
  isOnHosts,
  multipart,
  type OutgoingFile,
  safeToRepeat,
  SEND_TIMEOUT_MS,
} from '@gatehouse/core';
import { z } from 'zod';
import type { Settings } from './descriptor.js';
import type { Graph } from './transport.js';

const META_HOSTS = ['*.fbsbx.com', '*.fbcdn.net', '*.facebook.com', '*.whatsapp.net'];

// Meta takes no text type but text/plain. A file's name still says what it is.
const TEXT = /^(text\/|application\/(json|xml|yaml)$)/;
const OFFICE = /^application\/(pdf$|msword$|vnd\.ms-(excel|powerpoint)$|vnd\.openxmlformats-officedocument\.)/;
const KINDS = [
  { kind: 'image', types: /^image\/(jpeg|png)$/, maxBytes: 5e6 },
  { kind: 'audio', types: /^audio\/(aac|amr|mp4|mpeg|ogg)$/, maxBytes: 16e6 },
  { kind: 'video', types: /^video\/(mp4|3gpp)$/, maxBytes: 16e6 },
  { kind: 'document', types: OFFICE, maxBytes: 100e6 },
  { kind: 'document', types: TEXT, maxBytes: 100e6 },
];

const bareType = ({ type }: { type: string }) => type.replace(/\s*;.*/s, '').toLowerCase();

/** The type of message that carries this file, if any does. */
export function kindOf(file: Pick<OutgoingFile, 'type' | 'size'>): string | undefined {
  return KINDS.find(({ types, maxBytes }) => types.test(bareType(file)) && file.size > 0 && file.size <= maxBytes)
    ?.kind;
}

/** Uploads a file, and gives the message that shows it. */
export async function upload(graph: Graph, file: OutgoingFile) {
  const kind = kindOf(file);
  if (!kind) throw new ChannelFailure('rejected', 'WhatsApp takes no file of this type and size.');
  const type = TEXT.test(bareType(file)) ? 'text/plain' : bareType(file);
  const { name, size } = file;
  const form = multipart({ messaging_product: 'whatsapp', type, file: { name, type, size, open: () => file.open() } });
  const { id } = await graph
    .call(`${graph.number}/media`, z.object({ id: z.string() }), {
      ...form,
      timeoutMs: FILE_TIMEOUT_MS - SEND_TIMEOUT_MS,
    })
    .catch(safeToRepeat);
  const filename = kind === 'document' ? name : undefined;
  return { kind, content: { id, filename, voice: type === 'audio/ogg' || undefined } };
}

/** A file's URL lasts five minutes, so it is asked for only now. */
export async function download(
  context: ChannelContext<Settings>,
  graph: Graph,
  { ref }: Attachment,
  signal: AbortSignal,
) {
  if (typeof ref !== 'string') throw new ChannelFailure('rejected', 'WhatsApp gave no id for this file.');
  const path = `/${encodeURIComponent(ref)}?phone_number_id=${graph.number.slice(1)}`;
  const { url } = await graph.call(path, z.object({ url: z.string() }), { signal }).catch(safeToRepeat);
  if (!isOnHosts(url, META_HOSTS, context.settings.apiBaseUrl)) {
    throw new ChannelFailure('rejected', "The file is not on one of Meta's hosts, so it was not fetched.");
  }
  const headers = { ...graph.authorization, 'user-agent': 'Gatehouse' };
  return (await context.fetchFile({ url, headers, signal })).body;
}
