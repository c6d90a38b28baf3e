import type { FileRef } from '@gatehouse/core';

export const HEAD_BYTES = 1024;

type Judged = Pick<FileRef, 'type' | 'kind'>;

// Matched against the first bytes, one character each.
/* oxlint-disable no-control-regex */
const SIGNATURES: [RegExp, Judged['kind'], string][] = [
  [/^\x89PNG\r\n\x1a\n/, 'image', 'image/png'],
  [/^\xff\xd8\xff/, 'image', 'image/jpeg'],
  [/^GIF8[79]a/, 'image', 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image', 'image/webp'],
  [/^%PDF-/, 'pdf', 'application/pdf'],
  [/^OggS\0/, 'audio', 'audio/ogg'],
  [/^RIFF.{4}WAVE/s, 'audio', 'audio/wav'],
  [/^fLaC/, 'audio', 'audio/flac'],
  [/^#!AMR/, 'audio', 'audio/amr'],
  [/^.{4}ftypM4A /s, 'audio', 'audio/mp4'],
  [/^\xff[\xf0\xf1\xf8\xf9]/, 'audio', 'audio/aac'],
  [/^(ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/, 'audio', 'audio/mpeg'],
];
// These hold sound or video alike, so only the sender's word tells which.
const CONTAINERS: [RegExp, string][] = [
  [/^.{4}ftyp/s, 'audio/mp4'],
  [/^\x1a\x45\xdf\xa3/, 'audio/webm'],
];
const BINARY = /[\0-\x08\x0e-\x1a\x1c-\x1f]/;
/* oxlint-enable no-control-regex */
const UTF_16 = /^(\xff\xfe|\xfe\xff)/;
const MEDIA_TYPE = /^[a-z\d][\w.+-]{0,126}\/[a-z\d][\w.+-]{0,126}$/;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-yaml|x-ndjson|javascript|rfc822)$/;

/** A file's type by how it opens. The sender's word counts only where nothing depends on it. */
export function sniff(head: Buffer, claim = ''): Judged {
  const opening = head.toString('latin1', 0, HEAD_BYTES);
  const claimed = (claim.split(';')[0] ?? '').trim().toLowerCase();
  const signature = SIGNATURES.find(([pattern]) => pattern.test(opening));
  if (signature) return { kind: signature[1], type: signature[2] };
  const container = claimed.startsWith('audio/') && CONTAINERS.find(([pattern]) => pattern.test(opening));
  if (container) return { kind: 'audio', type: container[1] };

  const isCredible = MEDIA_TYPE.test(claimed) && !SIGNATURES.some(([, , type]) => type === claimed);
  if (UTF_16.test(opening) || !BINARY.test(opening))
    return { kind: 'text', type: isCredible && TEXT_TYPE.test(claimed) ? claimed : 'text/plain' };
  return { kind: 'other', type: isCredible && !TEXT_TYPE.test(claimed) ? claimed : 'application/octet-stream' };
}
