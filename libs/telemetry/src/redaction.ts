import { unescape } from 'node:querystring';
import { DEFAULT_WORKSPACE } from '@gatehouse/core';

// Shorter values would blank out ordinary words, and protect nothing.
const SHORTEST_SECRET = 8;

// By workspace, so that one cannot blank out a word in another's text by entering it as a secret.
const secrets = new Map<string, Set<string>>();

/** A secret as it is, and as JSON and a URL escape it. */
export const spellingsOf = (value: string): string[] =>
  value.length < SHORTEST_SECRET
    ? []
    : [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];

/** From now on `redact` removes this value: everywhere if it is the default workspace's, and else in its own. */
export function rememberSecret(value: string, workspace = DEFAULT_WORKSPACE): void {
  const known = secrets.get(workspace) ?? new Set();
  secrets.set(workspace, known);
  if (!known.has(value)) for (const spelling of spellingsOf(value)) known.add(spelling);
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

function without(text: string, workspaces: Iterable<string>): string {
  let clean = text;
  for (const workspace of workspaces)
    for (const secret of secrets.get(workspace) ?? []) clean = clean.replaceAll(secret, '[secret]');
  return clean;
}

export function redact(text: string, workspace = DEFAULT_WORKSPACE): string {
  return without(text, new Set([DEFAULT_WORKSPACE, workspace]));
}

/** For the log, which is the operator's and speaks of every workspace. */
export function redactAll(text: string): string {
  return without(text, secrets.keys());
}
