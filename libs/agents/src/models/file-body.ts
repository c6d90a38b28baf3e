import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { type FileReader, type FileRef, filesIn, type ModelRequest } from '@gatehouse/core';

// It never leaves this process, so no text of a user's or a model's can hold it.
const MARK = randomBytes(16).toString('hex');

/** Stands in a request's JSON where a file's base64 belongs. */
export const placeOf = ({ id }: FileRef): string => MARK + id + MARK;

async function* base64Of(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes =
      rest.length > 0 ? Buffer.concat([rest, chunk]) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const whole = bytes.length - (bytes.length % 3);
    yield bytes.toString('base64', 0, whole);
    rest = bytes.subarray(whole);
  }
  yield rest.toString('base64');
}

/** The body with each file encoded into its place as it is sent, so that none is ever in memory. Nothing if it has none. */
export function bodyWithFiles(json: string, { entries, files }: ModelRequest) {
  if (!files || !json.includes(MARK)) return undefined;
  const byId = new Map(filesIn(entries).map((file) => [file.id, file]));
  const pieces = json.split(MARK).map((piece, index) => (index % 2 === 0 ? piece : (byId.get(piece) as FileRef)));
  async function* body(reader: FileReader) {
    for (const piece of pieces) yield* typeof piece === 'string' ? [piece] : base64Of(reader.open(piece));
  }
  const length = pieces.reduce(
    (sum, piece) => sum + (typeof piece === 'string' ? Buffer.byteLength(piece) : Math.ceil(piece.size / 3) * 4),
    0,
  );
  return { headers: { 'content-length': String(length) }, body: Readable.from(body(files), { highWaterMark: 1 }) };
}
