import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import type { OutgoingFile } from '@gatehouse/core';
import type { FakeFile } from './fake-platform.js';

/** Opens as its type does. The rest is random, so it is no text, and no two are alike. */
const sample =
  (name: string, type: string, opening: string) =>
  (size = 2000): FakeFile => ({
    name,
    type,
    bytes: Buffer.concat([Buffer.from(opening, 'latin1'), randomBytes(size - opening.length)]),
  });

export const samplePng = sample('chart.png', 'image/png', '\x89PNG\r\n\x1a\n');
export const samplePdf = sample('report.pdf', 'application/pdf', '%PDF-1.7\n');
export const sampleVoice = sample('voice.oga', 'audio/ogg', 'OggS\0');
export const sampleZip = sample('archive.zip', 'application/zip', 'PK\x03\x04');

/** As egress hands a file to a channel. */
export function outgoingFile({ name, type, bytes }: FakeFile, url?: string): OutgoingFile {
  return {
    name,
    type,
    size: bytes.length,
    url,
    open: () => Readable.from([bytes.subarray(0, 100), bytes.subarray(100)]),
  };
}
