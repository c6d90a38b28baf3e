import { buffer } from 'node:stream/consumers';
import {
  type Attachment,
  ChannelFailure,
  type FetchFile,
  isOnHosts,
  type JsonObject,
  type OutgoingFile,
  toMarkdown,
} from '@gatehouse/core';
import type { Activity } from './activity.js';
import type { Tokens } from './token.js';

// Anyone can have a name under trafficmanager.net, so only this one counts.
const CONNECTOR_HOSTS = ['smba.trafficmanager.net', '*.asm.skype.com', '*.teams.microsoft.com', '*.teams.microsoft.us'];
const FILE_HOSTS = ['*.sharepoint.com', '*.sharepoint.us', '*.sharepoint-mil.us', '*.sharepoint.cn', '*.1drv.com'];

const SHARED_FILE = 'application/vnd.microsoft.teams.file.download.info';
const INLINE_IMAGE = /^image\/(png|jpeg|gif)$/;
const MAX_INLINE_BYTES = 1_000_000;

type Ref = { url: string; withToken: boolean };

export function attachmentsOf({ attachments, serviceUrl }: Activity): Attachment[] {
  const refTo = (url: string | undefined, withToken: boolean): Ref | undefined =>
    url && isOnHosts(url, withToken ? CONNECTOR_HOSTS : FILE_HOSTS, serviceUrl) ? { url, withToken } : undefined;

  return attachments.flatMap(({ contentType, contentUrl, name, content }): Attachment | [] => {
    // It only repeats the message.
    if (contentType === 'text/html') return [];
    if (contentType === SHARED_FILE) {
      return { name, ref: refTo(typeof content === 'object' ? content.downloadUrl : undefined, false) };
    }
    // A pasted picture is "image/*".
    const type = contentType.includes('*') ? undefined : contentType;
    return {
      name: name ?? (contentType.startsWith('image/') ? 'image' : undefined),
      type,
      ref: refTo(contentUrl, true),
    };
  });
}

export async function download(fetchFile: FetchFile, tokens: Tokens, { ref }: Attachment, signal: AbortSignal) {
  if (!ref) throw new ChannelFailure('rejected', 'Teams does not let a bot fetch this file.');
  const { url, withToken } = ref as Ref;
  const headers = withToken ? { authorization: `Bearer ${await tokens.get()}` } : undefined;
  return (await fetchFile({ url, headers, signal })).body;
}

type FileFacts = Omit<OutgoingFile, 'open'>;

const goesInline = ({ type, size }: FileFacts) => INLINE_IMAGE.test(type) && size <= MAX_INLINE_BYTES;

/** The connector carries small pictures. Any other file can only be linked to. */
export const takes = (file: FileFacts): boolean => goesInline(file) || file.url !== undefined;

/** The fields of an activity that shows the file. */
export async function showing(file: OutgoingFile): Promise<JsonObject> {
  const { name, type, url } = file;
  if (goesInline(file)) {
    const contentUrl = `data:${type};base64,${(await buffer(file.open())).toString('base64')}`;
    return { attachments: [{ name, contentType: type, contentUrl }] };
  }
  if (!url) throw new ChannelFailure('rejected', 'Teams takes such a file only as a link, which needs publicUrl.');
  const link = { type: 'link' as const, url, children: [{ type: 'text' as const, text: name.replace(/\s+/g, ' ') }] };
  return { textFormat: 'markdown', text: toMarkdown([{ type: 'paragraph', children: [link] }]) };
}
