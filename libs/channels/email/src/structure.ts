import type { MessageStructureObject as Part } from 'imapflow';

// Signatures carry logos of about this size. A pasted screenshot is larger.
const MAX_LOGO_BYTES = 10_000;
const SIGNATURES = /^application\/(x-)?(pkcs7|pgp)-signature$/;

export type { Part };

/** A mail with one part has no number for it. */
export const numberOf = (part: Part): string => part.part ?? '1';

export const nameOf = (part: Part): string | undefined => part.dispositionParameters?.filename ?? part.parameters?.name;

/** Close to the size once decoded, and not above it. Base64 takes 78 bytes for a line of 57. */
export const sizeOf = ({ size = 0, encoding }: Part): number =>
  encoding === 'base64' ? Math.floor((size * 57) / 78) : size;

const childrenOf = (part: Part) => (part.type.startsWith('multipart/') ? (part.childNodes ?? []) : undefined);

const isText = (part: Part) =>
  /^text\/(plain|html)$/.test(part.type) && part.disposition !== 'attachment' && !nameOf(part);

/** The parts that make up the mail's text, in order. Among alternatives, the preferred type is taken if it is there. */
export function textParts(part: Part, preferred: 'text/plain' | 'text/html'): Part[] {
  const texts = childrenOf(part)?.map((child) => textParts(child, preferred));
  if (!texts) return isText(part) ? [part] : [];
  if (part.type !== 'multipart/alternative') return texts.flat();
  return texts.find(([first]) => first?.type === preferred) ?? texts.find(({ length }) => length > 0) ?? [];
}

export function fileParts(part: Part, parent?: Part): Part[] {
  const children = childrenOf(part);
  if (children) return children.flatMap((child) => fileParts(child, part));
  const isEmbedded = parent?.type === 'multipart/related' && part.disposition !== 'attachment';
  const isLogo = isEmbedded && part.type.startsWith('image/') && sizeOf(part) < MAX_LOGO_BYTES;
  return isText(part) || isLogo || SIGNATURES.test(part.type) ? [] : [part];
}
