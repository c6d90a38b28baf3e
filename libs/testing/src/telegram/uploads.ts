import type { ServerResponse } from 'node:http';
import { parseJson } from '@gatehouse/core';
import type { FakeFile } from '../fake-platform.js';
import { type FakeCall, formOf } from '../fake-server.js';
import { badRequest } from './refusal.js';

const MAX_DOWNLOAD_BYTES = 20 * 1024 ** 2;
const MAX_PHOTO_BYTES = 10 * 1024 ** 2;
const PICTURE = /^(\x89PNG|\xff\xd8\xff)/;

export async function paramsOf(call: FakeCall): Promise<unknown> {
  if (!call.headers['content-type']?.startsWith('multipart/')) return parseJson(call.body);
  const { reply_parameters: reply, message_thread_id: topic, ...form } = await formOf(call);
  return { ...form, reply_parameters: parseJson(reply as string), message_thread_id: parseJson(topic as string) };
}

/** The file of a `sendPhoto` or a `sendDocument`. */
export function uploadIn({ photo, document }: Record<string, unknown>): FakeFile {
  const file = (photo ?? document) as FakeFile | undefined;
  if (!file?.bytes) throw badRequest('there is no document in the request');
  if (file.bytes.length === 0) throw badRequest('file must be non-empty');
  if (photo && (file.bytes.length > MAX_PHOTO_BYTES || !PICTURE.test(file.bytes.toString('latin1', 0, 4))))
    throw badRequest('IMAGE_PROCESS_FAILED');
  return file;
}

/** The files that people have sent. */
export class Uploads {
  readonly #files: FakeFile[] = [];

  /** The fields of a message that carries this file. */
  add(file: FakeFile) {
    const sent = { file_id: `id-${this.#files.push(file) - 1}`, file_size: file.bytes.length };
    if (file.type === 'image/jpeg')
      return {
        photo: [
          { file_id: 'thumbnail', width: 90 },
          { ...sent, width: 1280 },
        ],
      };
    if (file.type === 'audio/ogg') return { voice: { ...sent, mime_type: file.type } };
    return { document: { ...sent, file_name: file.name, mime_type: file.type } };
  }

  getFile({ file_id: id }: Record<string, unknown>) {
    const file = this.#find(String(id));
    if (!file) throw badRequest('invalid file_id');
    if (file.bytes.length > MAX_DOWNLOAD_BYTES) throw badRequest('file is too big');
    return { file_id: id, file_size: file.bytes.length, file_path: `documents/${String(id)}` };
  }

  serve(path: string, response: ServerResponse): void {
    const file = this.#find(path.replace('documents/', ''));
    if (!file) response.writeHead(404).end();
    else response.writeHead(200, { 'content-length': file.bytes.length }).end(file.bytes);
  }

  #find(id: string): FakeFile | undefined {
    return this.#files[Number(/^id-(\d+)$/.exec(id)?.[1])];
  }
}
