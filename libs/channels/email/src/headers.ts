import type { Address } from 'postal-mime';
import { oneLine } from './words.js';

const MESSAGE_ID = /<[!-;=?-~]{1,250}>/g;

export interface MailHeaders {
  /** Every value of a header, topmost first, by its name in lower case. */
  all(name: string): string[];
  /** The topmost value, in lower case. */
  first(name: string): string | undefined;
  mailboxes(name: string): { name: string; address: string }[];
  ids(name: string): string[];
  subject: string;
}

export async function readHeaders(source: Buffer): Promise<MailHeaders> {
  const { default: PostalMime, addressParser } = await import('postal-mime');
  const { headers, subject = '' } = await PostalMime.parse(source);
  const all = (name: string) => headers.filter(({ key }) => key === name).map(({ value }) => value);
  const membersOf = (address: Address) => address.group ?? [address];
  return {
    all,
    first: (name) => all(name)[0]?.trim().toLowerCase(),
    mailboxes: (name) => all(name).flatMap((value) => addressParser(value).flatMap(membersOf)),
    ids: (name) => all(name)[0]?.match(MESSAGE_ID) ?? [],
    subject: oneLine(subject, 500),
  };
}
