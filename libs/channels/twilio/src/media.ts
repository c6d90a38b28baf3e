import { type Attachment, type ChannelContext, ChannelFailure, type FileSupport } from '@gatehouse/core';
import { type Settings, TWILIO_API } from './descriptor.js';
import { type Api, Rejection } from './transport.js';

const RESIZED = /^image\/(jpeg|png|gif)\b/;
const ACCEPTED = /^((image|audio|video)\/(?!svg)|application\/(pdf|vcard)\b|text\/(vcard|x-vcard|csv|calendar|rtf)\b)/;

/** Twilio fetches a file from its link. */
export const files: FileSupport = {
  takes: ({ url, type, size }) => !!url && ACCEPTED.test(type) && size <= (RESIZED.test(type) ? 5_000_000 : 500_000),
};

/** The media of a message in the log. */
export async function attachmentsOf(api: Api, sid: string, signal: AbortSignal): Promise<Attachment[]> {
  type List = { media_list?: { sid: string; content_type: string }[] };
  const resource = `/Messages/${sid}/Media`;
  const { media_list: list = [] } = await api.get<List>(`${resource}.json`, {}, { signal }).catch((error: unknown) => {
    // Media that has been deleted must not hold up the messages that follow.
    if (error instanceof Rejection) return {} as List;
    throw error;
  });
  const found = list.map((media) => ({ type: media.content_type, ref: api.urlOf(`${resource}/${media.sid}`) }));
  return found.length > 0 ? found : [{}];
}

export async function download(
  api: Api,
  { settings: { apiBaseUrl }, fetchFile }: ChannelContext<Settings>,
  { ref }: Attachment,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array>> {
  const given = typeof ref === 'string' ? URL.parse(ref) : null;
  if (!given || !/^https?:$/.test(given.protocol)) throw new ChannelFailure('rejected', 'The file has no usable URL');
  // Twilio names its own host even where we reach it by another.
  const url = given.origin === TWILIO_API ? apiBaseUrl + given.pathname : given.href;
  const isApi = new URL(url).origin === new URL(apiBaseUrl).origin;
  return (await fetchFile({ url, headers: isApi ? { authorization: api.authorization } : undefined, signal })).body;
}
