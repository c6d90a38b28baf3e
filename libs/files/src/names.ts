import { randomBytes } from 'node:crypto';
import { extname } from 'node:path';
import { derivedId } from '@gatehouse/core';

export const FILES_PATH = 'files';

const MAX_NAME_LENGTH = 120;
const MAX_EXTENSION_LENGTH = 10;
const EXTENSIONS: Record<string, string> = {
  'image/png': 'png',
  'image/jpeg': 'jpg',
  'image/gif': 'gif',
  'image/webp': 'webp',
  'application/pdf': 'pdf',
  'audio/ogg': 'ogg',
  'audio/wav': 'wav',
  'audio/mpeg': 'mp3',
  'audio/mp4': 'm4a',
  'text/plain': 'txt',
  'text/csv': 'csv',
};

/** One line with no path, and none of the marks that reverse text to hide an extension. */
export function safeName(given: string | undefined, type = ''): string {
  const name = (given?.split(/[/\\]/).at(-1) ?? '').replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, '').trim();
  if (/^\.*$/.test(name)) return Object.hasOwn(EXTENSIONS, type) ? `file.${EXTENSIONS[type]}` : 'file';
  if (name.length <= MAX_NAME_LENGTH) return name.toWellFormed();
  const extension = extname(name).slice(0, MAX_EXTENSION_LENGTH);
  return (name.slice(0, MAX_NAME_LENGTH - extension.length) + extension).toWellFormed();
}

/** The same on every runner, so that one which takes a turn over finds what was already fetched. */
export const attachmentId = (messageId: string, index: number): string => derivedId('file', messageId, String(index));

/** Knowing it is the right to read the file. No `attachmentId` has this form, since those can be worked out. */
export const secretId = (): string => randomBytes(16).toString('hex');
export const isSecretId = (id: string): boolean => /^[\da-f]{32}$/.test(id);
