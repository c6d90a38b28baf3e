/** Someone else's words, made fit for a header, a log or an error. */
export function oneLine(text: string, maxLength: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > maxLength ? `${line.slice(0, maxLength).replace(/[\uD800-\uDBFF]$/, '')}…` : line;
}

/** A server may quote what it was sent. */
export function serverWords(text: string, ...secrets: (string | undefined)[]): string {
  const hidden = secrets.reduce<string>((rest, secret) => (secret ? rest.replaceAll(secret, '[secret]') : rest), text);
  return oneLine(hidden, 400);
}
