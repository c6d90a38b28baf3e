import type { FileEnding } from '@gatehouse/files';
import { type Destination, type NewDelivery, noticeTo } from '@gatehouse/store';

/** A reply that was shown while it grew ends by an edit, which carries no file. Its files then follow it. */
export function withFileEnding(own: NewDelivery[], { files, notices }: FileEnding, to: Destination): NewDelivery[] {
  const told = notices.map((notice) => noticeTo(to, notice));
  if (!files) return [...own, ...told];
  const [reply] = own;
  return reply?.kind === 'reply' && !reply.details?.draft
    ? [{ ...reply, details: { ...reply.details, files } }, ...told]
    : [...own, { ...to, kind: 'reply', text: '', details: { files } }, ...told];
}
