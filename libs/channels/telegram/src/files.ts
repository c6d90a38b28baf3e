import {
  type Attachment,
  type ChannelContext,
  ChannelFailure,
  FILE_TIMEOUT_MS,
  type FileSupport,
  type OutgoingFile,
} from '@gatehouse/core';
import type { Opts } from '@grammyjs/types';
import type { Settings } from './descriptor.js';
import { type BotApi, Rejection } from './transport.js';

const MEGABYTE = 1024 ** 2;
const MAX_PHOTO_BYTES = 10 * MEGABYTE;
const MAX_DOCUMENT_BYTES = 50 * MEGABYTE;
const PHOTO_TYPES = ['image/jpeg', 'image/png'];

export type Place = Pick<Opts<never>['sendMessage'], 'chat_id' | 'message_thread_id' | 'reply_parameters'>;

export const files: FileSupport = { takes: ({ size }) => size > 0 && size <= MAX_DOCUMENT_BYTES };

export async function download(
  api: BotApi,
  context: ChannelContext<Settings>,
  { ref }: Attachment,
  signal: AbortSignal,
) {
  const { file_path: path } = await api('getFile', { file_id: ref as string }, { signal }).catch((error: unknown) => {
    if (error instanceof Rejection && /file is too big/.test(error.message))
      throw new ChannelFailure('rejected', error.message, { maxBytes: 20 * MEGABYTE });
    throw error;
  });
  if (!path) throw new ChannelFailure('rejected', 'Telegram gave no path for a file');
  const url = `${context.settings.apiBaseUrl}/file/bot${context.credential('botToken')}/${encodeURI(path)}`;
  return (await context.fetchFile({ url, signal })).body;
}

export async function sendFile(api: BotApi, place: Place, file: OutgoingFile): Promise<{ message_id: number }> {
  // Both tries together keep within the time that a send has.
  const deadline = performance.now() + FILE_TIMEOUT_MS;
  const limits = () => ({ timeoutMs: deadline - performance.now() });
  if (PHOTO_TYPES.includes(file.type) && file.size <= MAX_PHOTO_BYTES) {
    try {
      return await api('sendPhoto', { ...place, photo: file }, limits());
    } catch (error) {
      // A picture that is very long, or that Telegram cannot decode, still goes as a document.
      if (!(error instanceof Rejection && /PHOTO_|IMAGE_/.test(error.message))) throw error;
    }
  }
  return api('sendDocument', { ...place, document: file }, limits());
}
