export const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

/** The text with one more line, ended as its other lines are. */
export function withLine(text: string, line: string): string {
  const end = lineEndOf(text);
  return `${text}${text === '' || text.endsWith('\n') ? '' : end}${line}${end}`;
}
