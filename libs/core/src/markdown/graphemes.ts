const segmenter = new Intl.Segmenter('en', { granularity: 'grapheme' });
const WINDOW = 256;

/** The characters that a reader sees. Read in windows, because the segmenter takes quadratic time on long text. */
export function graphemes(text: string): string[] {
  const result: string[] = [];
  for (let start = 0; start < text.length;) {
    const splitsPair = (text.codePointAt(start + WINDOW - 1) ?? 0) > 0xffff;
    const end = start + WINDOW + Number(splitsPair);
    const found = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    // The last one may go on beyond the window.
    if (end < text.length && found.length > 1) found.pop();
    for (const grapheme of found) {
      result.push(grapheme);
      start += grapheme.length;
    }
  }
  return result;
}
