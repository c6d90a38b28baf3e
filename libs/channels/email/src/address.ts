/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type EmailAddress = {
  /** A verified From, or an address that the operator configured. */
  to: string;
  thread: string;
  subject?: string;
  /** The ids of the thread, oldest first. The last is the mail that is being answered. */
  references?: string[];
  /** The request for approval which that mail answers. */
  request?: RequestRef;
};

export type RequestRef = { id: string; code: string };

/** No quoted local part and nothing but ASCII, so that every program reads the same one address from it. */
export const MAIL_ADDRESS = /^[\w!#$%&'*+/=?^`{|}~.-]{1,64}@[a-z\d][a-z\d.-]{0,252}$/i;

export const domainOf = (address: string): string => address.slice(address.lastIndexOf('@') + 1);

export function addressOf(chat: string) {
  const to = chat.toLowerCase();
  const address: EmailAddress = { to, thread: to };
  return { thread: { key: to, isGroup: false }, address };
}
