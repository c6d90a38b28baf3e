import {
  type Attachment,
  ChannelFailure,
  FILE_TIMEOUT_MS,
  type FileSupport,
  messageOf,
  type OutgoingFile,
} from '@gatehouse/core';
import { notTheDaemon } from './failures.js';
import type { AttachmentRef } from './parse.js';
import { type Daemon, resultOf } from './transport.js';

// Files travel as base64 inside JSON. Both ways they are converted piece by piece, so that none is held whole.

// The daemon reads no JSON string of over 20 million characters.
const MAX_FILE_BYTES = 14_900_000;
const MAX_HEAD_LENGTH = 64 * 1024;
const DATA_START = /"result"\s*:\s*\{\s*"data"\s*:\s*"/;
// A multiple of 3, and small enough that its base64 is collected young.
const ENCODE_BYTES = 48 * 1024;

// The daemon cannot read a data URI with nothing in it.
export const files: FileSupport = { takes: ({ size }) => size > 0 && size <= MAX_FILE_BYTES };

export async function download(daemon: Daemon, { ref }: Attachment, signal: AbortSignal) {
  const answer = await daemon.stream('getAttachment', ref as AttachmentRef, signal);
  return decode(dataIn(answer, signal));
}

/** The text of `result.data`. */
async function* dataIn(answer: AsyncIterable<Uint8Array>, signal: AbortSignal): AsyncIterable<string> {
  let head: string | undefined = '';
  let isWhole = false;
  try {
    for await (const bytes of answer) {
      if (isWhole) continue;
      let text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
      if (head !== undefined) {
        head += text;
        const start = DATA_START.exec(head);
        if (!start && head.length > MAX_HEAD_LENGTH) throw notTheDaemon();
        if (!start) continue;
        text = head.slice(start.index + start[0].length);
        head = undefined;
      }
      const end = text.indexOf('"');
      isWhole = end >= 0;
      // JSON may write a slash as `\/`.
      yield (isWhole ? text.slice(0, end) : text).replaceAll('\\', '');
    }
  } catch (error) {
    signal.throwIfAborted();
    throw new ChannelFailure('retry', `signal-cli broke off a file: ${messageOf(error)}`);
  }
  if (head !== undefined) resultOf('getAttachment', head);
  if (!isWhole) throw new ChannelFailure('retry', 'signal-cli gave no whole file');
}

async function* decode(base64: AsyncIterable<string>): AsyncIterable<Uint8Array> {
  let rest = '';
  for await (const piece of base64) {
    const text = rest + piece;
    const whole = text.length - (text.length % 4);
    rest = text.slice(whole);
    if (whole > 0) yield Buffer.from(text.slice(0, whole), 'base64');
  }
  if (rest) yield Buffer.from(rest, 'base64');
}

async function* encode(source: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let rest = Buffer.alloc(0);
  for await (const chunk of source) {
    const bytes = Buffer.concat([rest, chunk]);
    const whole = bytes.length - (bytes.length % 3);
    for (let at = 0; at < whole; at += ENCODE_BYTES) {
      yield Buffer.from(bytes.toString('base64', at, Math.min(at + ENCODE_BYTES, whole)), 'latin1');
    }
    rest = Buffer.from(bytes.subarray(whole));
  }
  if (rest.length > 0) yield Buffer.from(rest.toString('base64'));
}

/** The daemon takes any other string for a path on its own disk, so nothing of the file's goes in unescaped. */
function dataUriStart({ name, type }: OutgoingFile): string {
  const mime = /^[\w.+-]+\/[\w.+-]+/.exec(type)?.[0] ?? 'application/octet-stream';
  return `data:${mime};filename=${encodeURIComponent(name.toWellFormed() || 'file')};base64,`;
}

export function sendFile(daemon: Daemon, params: object, file: OutgoingFile): Promise<unknown> {
  // The attachment is the request's last string, which is left open for the bytes.
  const request = daemon.requestOf('send', { ...params, attachments: [dataUriStart(file)] });
  const cut = request.lastIndexOf('"');
  async function* body() {
    yield Buffer.from(request.slice(0, cut));
    yield* encode(file.open());
    yield Buffer.from(request.slice(cut));
  }
  const length = Buffer.byteLength(request) + 4 * Math.ceil(file.size / 3);
  const headers = { 'content-length': String(length) };
  return daemon.post('send', { headers, body: body(), timeoutMs: FILE_TIMEOUT_MS });
}
