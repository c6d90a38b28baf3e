// Shorter values would blank out ordinary words, and protect nothing.
const SHORTEST_SECRET = 8;

const secrets = new Set<string>();

/** From now on `redact` removes this value, also where JSON or a URL has escaped it. */
export function rememberSecret(value: string): void {
  if (value.length < SHORTEST_SECRET || secrets.has(value)) return;
  secrets.add(value).add(JSON.stringify(value).slice(1, -1)).add(encodeURIComponent(value.toWellFormed()));
}

export function redact(text: string): string {
  let clean = text;
  for (const secret of secrets) clean = clean.replaceAll(secret, '[secret]');
  return clean;
}
