const MARKER = /<!-- gatehouse:[\w.-]+ -->/;

/** What a comment keeps free for its marker. */
export const MARKER_ROOM = 256;

/** GitHub has no idempotency key, so each comment of ours ends with a hidden one. */
export function withMarker(text: string, key: string): string {
  return `${text}\n\n${markerOf(key)}`;
}

export function endsWithMarker(body: string, key: string): boolean {
  return body.trimEnd().endsWith(`\n${markerOf(key)}`);
}

/** A reply that quotes a comment of ours may quote its marker too. That one does not count. */
export function holdsMarker(body: string): boolean {
  return MARKER.test(body) && body.split('\n').some((line) => MARKER.test(line) && !line.trimStart().startsWith('>'));
}

function markerOf(key: string): string {
  return `<!-- gatehouse:${key} -->`;
}
