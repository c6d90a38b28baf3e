import { describe, expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { forAnyParts, LETTERS } from '../../../testing/src/any-markdown.js';
import { visibleText } from '../../../testing/src/telegram/html.js';
import { format as telegram } from '../../telegram/src/render.js';
import { format as github } from './render.js';

const gfm = new MarkdownIt({ html: true });
const withoutCodeAndLinks = (html: string) => html.replace(/<(pre|code|a)\b.*?<\/\1>/gs, '\n');

// GitHub looks for mentions in each text node, and Telegram in the text as a whole.
describe.each([
  {
    name: 'GitHub',
    format: github,
    toHtml: (part: string) => gfm.render(part),
    textOf: (html: string) => html.replace(/<[^>]*>/g, '\n'),
  },
  { name: 'Telegram', format: telegram, toHtml: (part: string) => part, textOf: visibleText },
])('any Markdown on $name', ({ format, toHtml, textOf }) => {
  it('fits, in parts that are not blank', async () => {
    await forAnyParts(format, (parts, _, maxLength) => {
      expect(parts.filter((part) => !part.trim() || (format.measure?.(part) ?? part.length) > maxLength)).toEqual([]);
    });
  });

  it('loses nothing', async () => {
    const lettersOf = (text: string) => [...new Set(text.match(LETTERS))].join('');
    await forAnyParts(format, (parts, markdown) => {
      // The rest of the line that opens a fence is not content.
      fc.pre(!/(?:```|~~~).*[\u4e00-\u9fff]/.test(markdown));
      expect(lettersOf(parts.map((part) => textOf(toHtml(part))).join(''))).toBe(lettersOf(markdown));
    });
  });

  it('pings nobody and injects no HTML', async () => {
    await forAnyParts(format, (parts) => {
      for (const html of parts.map(toHtml)) {
        expect(textOf(withoutCodeAndLinks(html))).not.toMatch(/(?<![a-z\d])@[a-z]/);
        expect(html).not.toMatch(/<script|<!--|<img/);
      }
    });
  });
});
