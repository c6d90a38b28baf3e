import {
  type Address,
  type Attachment,
  ChannelFailure,
  FILE_TIMEOUT_MS,
  type Outgoing,
  type OutgoingFile,
  type Sent,
} from '@gatehouse/core';
import { placeOf } from './address.js';
import { toPlainText } from './render.js';
import { bearer, type Client } from './transport.js';

const MAX_FILE_BYTES = 1024 ** 3;
const FILE_HOSTS = ['https://files.slack.com', 'https://files.slack-gov.com'];
const KEEP_UPLOAD_MS = 24 * 3600_000;

export const takesFile = ({ size }: Pick<OutgoingFile, 'size'>, to: Address) =>
  size > 0 && size <= MAX_FILE_BYTES && !placeOf(to).private;

/** A shared file carries no metadata, so its id is noted under this for `findSent`. */
export const uploadNote = (key: string) => `upload:${key}`;

export async function upload(client: Client, { to, key, text }: Outgoing, file: OutgoingFile): Promise<Sent> {
  const { channel, threadTs } = placeOf(to);
  const id = await handOver(client, file).catch((error: unknown) => {
    // Nobody sees a file until it is completed.
    const isUncertain = error instanceof ChannelFailure && error.kind === 'uncertain';
    throw isUncertain ? new ChannelFailure('retry', error.message) : error;
  });
  await client.state.set(uploadNote(key), id, { keepMs: KEEP_UPLOAD_MS });
  await client.api('files.completeUploadExternal', {
    files: [{ id, title: file.name }],
    channel_id: channel,
    thread_ts: threadTs,
    initial_comment: toPlainText(text) || undefined,
  });
  return { id };
}

async function handOver({ api, http }: Client, file: OutgoingFile): Promise<string> {
  const slot = await api<{ upload_url: string; file_id: string }>('files.getUploadURLExternal', {
    filename: file.name,
    length: file.size,
  });
  const { status } = await http({
    method: 'POST',
    url: slot.upload_url,
    headers: { 'content-type': 'application/octet-stream', 'content-length': String(file.size) },
    body: file.open(),
    timeoutMs: FILE_TIMEOUT_MS,
  });
  if (status === 200) return slot.file_id;
  throw new ChannelFailure(
    status === 429 || status >= 500 ? 'retry' : 'rejected',
    `Slack answered an upload with ${status}`,
  );
}

export async function download(client: Client, { ref, type }: Attachment, signal: AbortSignal) {
  const { id, url: known } = (ref ?? {}) as { id?: string; url?: string };
  // A file from another organisation comes with nothing but its id.
  const lookUp = () => client.api<{ file?: { url_private?: string } }>('files.info', { file: id }, { signal });
  const url = known ?? (await lookUp()).file?.url_private ?? '';
  if (![...FILE_HOSTS, new URL(client.settings.apiBaseUrl).origin].includes(URL.parse(url)?.origin ?? '')) {
    throw new ChannelFailure('rejected', "The file is not on Slack's own file host.");
  }

  const unwanted = new AbortController();
  const { headers, body } = await client.fetchFile({
    url,
    headers: bearer(client.credential('botToken')),
    signal: AbortSignal.any([signal, unwanted.signal]),
  });
  if (String(headers['content-type']).startsWith('text/html') && type !== 'text/html') {
    unwanted.abort();
    throw new ChannelFailure('rejected', 'Slack answered with its sign-in page. The app needs the scope files:read.');
  }
  return body;
}
