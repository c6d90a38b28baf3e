// The parser's patterns take polynomial time, so it sees only a few short lines.
const MAX_HEADING_LENGTH = 240;
const MAX_HEADINGS_TRIED = 30;

const SIGNATURE_MARK = '-- ';
const FIELD = /^\*?(\p{L}{2,12}) ?:/u;
const isQuoted = (line = '') => line.startsWith('>');
const isFiller = (line = '') => /^_*$/.test(line.trim());

/**
 * Divides what the sender wrote now from the earlier mail that they quote. A mail that replies to none may use ">"
 * freely. Where the thread's `authors` are known, a mail of anyone else's was pasted in, and is no history.
 */
export async function splitHistory(
  text: string,
  isReply: boolean,
  authors?: string[],
): Promise<{ fresh: string; history: string }> {
  const { default: ReplyParser } = await import('email-reply-parser');
  const parser = new ReplyParser();
  let tries = MAX_HEADINGS_TRIED;
  const isHeading = (line = '') =>
    line !== '' &&
    line.length <= MAX_HEADING_LENGTH &&
    tries-- > 0 &&
    parser
      .read(`\n${line}`)
      .getFragments()
      .some((part) => part.isQuoted());

  const lines = text.split('\n');
  const fresh: string[] = [];
  const history: string[] = [];
  /** Takes back "On Monday, … wrote:", which may have been wrapped. */
  function takeAttribution(): string[] {
    const end = fresh.findLastIndex((line) => line.trim() !== '') + 1;
    if (tries <= 0 || !/[:：]\s*$/.test(fresh[end - 1] ?? '')) return [];
    const count = [1, 2].find(
      (count) =>
        count <= end &&
        isHeading(
          fresh
            .slice(end - count, end)
            .join(' ')
            .trim(),
        ),
    );
    return count ? fresh.splice(end - count) : [];
  }

  let [inHistory, inSignature] = [false, false];
  for (const [index, line] of lines.entries()) {
    if (isQuoted(line)) {
      const attribution: string[] = inHistory || isQuoted(lines[index - 1]) ? [] : takeAttribution();
      inHistory ||= isReply || attribution.length > 0;
      (inHistory ? history : fresh).push(...attribution, line);
    } else if (isReply && isHeading(unmarkedHeading(lines, index, authors))) {
      while (fresh.length > 0 && isFiller(fresh.at(-1))) fresh.pop();
      history.push(lines.slice(index).join('\n'));
      break;
    } else if (!inHistory || line.trim() !== '') {
      inHistory = false;
      inSignature ||= line === SIGNATURE_MARK;
      if (!inSignature) fresh.push(line);
    }
  }
  return { fresh: fresh.join('\n').trim(), history: history.join('\n').trim() };
}

/**
 * Outlook marks no line. It writes "-----Original Message-----" or the old mail's headers, and then its text. This
 * gives such a line in the form that the parser knows, or nothing.
 */
function unmarkedHeading(lines: string[], index: number, authors: string[] = ['@']): string | undefined {
  const [line = '', next = ''] = lines.slice(index, index + 2);
  if (/^-{2,12} ?\p{L}/u.test(line)) return line.trim();
  const field = FIELD.exec(line)?.[1];
  const isByAuthor = field && FIELD.test(next) && authors.some((author) => line.toLowerCase().includes(author));
  return isByAuthor ? `${field}: name <address>` : undefined;
}
