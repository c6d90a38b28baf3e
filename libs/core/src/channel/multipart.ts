import { randomUUID } from 'node:crypto';
import type { HttpRequest } from './http.js';
import type { OutgoingFile } from './outgoing.js';

const quoted = (text: string) => `"${text.replace(/["\\\r\n]/g, encodeURIComponent)}"`;

/** A form whose files are read as it is sent. `FormData` would hold each in memory. */
export function multipart(
  fields: Record<string, string | OutgoingFile | undefined>,
): Required<Pick<HttpRequest, 'headers' | 'body'>> {
  const boundary = randomUUID();
  const pieces: (Buffer | OutgoingFile)[] = [];
  for (const [name, value] of Object.entries(fields)) {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    if (typeof value === 'string') pieces.push(Buffer.from(`${head}\r\n\r\n${value}\r\n`));
    if (typeof value !== 'object') continue;
    const type = value.type.replace(/[^ -~]/g, '');
    pieces.push(
      Buffer.from(`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`),
      value,
      Buffer.from('\r\n'),
    );
  }
  pieces.push(Buffer.from(`--${boundary}--\r\n`));

  async function* body() {
    for (const piece of pieces) yield* Buffer.isBuffer(piece) ? [piece] : piece.open();
  }
  const length = pieces.reduce((sum, piece) => sum + (Buffer.isBuffer(piece) ? piece.length : piece.size), 0);
  return {
    headers: { 'content-type': `multipart/form-data; boundary=${boundary}`, 'content-length': String(length) },
    body: body(),
  };
}
