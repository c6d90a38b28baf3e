import { unescape } from 'node:querystring';

// Shorter values would blank out ordinary words, and protect nothing.
const SHORTEST_SECRET = 8;

const secrets = new Set<string>();

/** A secret as it is, and as JSON and a URL escape it. */
export const spellingsOf = (value: string): string[] =>
  value.length < SHORTEST_SECRET
    ? []
    : [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];

/** From now on `redact` removes this value. */
export function rememberSecret(value: string): void {
  if (!secrets.has(value)) for (const spelling of spellingsOf(value)) secrets.add(spelling);
}

// In these schemes a user with no password is a token. Elsewhere it is only a name.
const URL_SECRETS = /:\/\/[^\s/:@]*:([^\s/]+)@|\b(?:nats|tls|wss?|https?):\/\/([^\s/:@]+)@/g;

/** The same for the password or token of each URL in this text. */
export function rememberUrlSecrets(text: string): void {
  for (const [, password, token] of text.matchAll(URL_SECRETS)) {
    const written = password ?? token ?? '';
    rememberSecret(written);
    rememberSecret(unescape(written));
  }
}

export function redact(text: string): string {
  let clean = text;
  for (const secret of secrets) clean = clean.replaceAll(secret, '[secret]');
  return clean;
}
