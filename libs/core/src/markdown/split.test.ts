import { describe, expect, it } from '@jest/globals';
import { toMarkdown } from './serialize.js';
import { renderParts } from './split.js';

const split = (markdown: string, maxLength: number) => renderParts(markdown, { render: toMarkdown, maxLength });

describe('renderParts', () => {
  it.each([
    ['at a paragraph before a line', 'aaa\n\nbbb\nccc', 10, ['aaa', 'bbb\nccc']],
    ['at a line before a word', 'aaa\nbbb ccc', 8, ['aaa', 'bbb ccc']],
    ['at a word, and fills each part', 'aaa bbb ccc\n\nd', 7, ['aaa bbb', 'ccc\n\nd']],
    ['not within a word that changes style', 'aaaa b**c**d', 11, ['aaaa', 'b**c**d']],
    ['with balanced markup', '**aaa *bbb ccc***', 13, ['**aaa *bbb***', '***ccc***']],
    ['around a link', 'aaaa [b c](http://d.e) f', 18, ['aaaa', '[b c](http://d.e)', 'f']],
    ['a link that is too long from its target', '[aaa bbb](http://d.e)', 14, ['aaa bbb', '<http://d.e>']],
    ['around code', 'aaaa\n\n```\nb\nc\n```', 14, ['aaaa', '```\nb\nc\n```']],
    ['long code at its lines', '```js\na b\n  c\n```', 14, ['```js\na b\n```', '```js\n  c\n```']],
    ['a list, which keeps its numbers', '7. aa\n7. bb\n7. cc', 11, ['7. aa\n8. bb', '9. cc']],
    ['a quote, which stays one', '> aaa bbb', 6, ['> aaa', '> bbb']],
    ['a long word between characters', '👩‍👩‍👧👩‍👩‍👧e\u0301', 9, ['👩‍👩‍👧', '👩‍👩‍👧', 'e\u0301']],
    ['a character that alone is too long between code points', '👩‍👧', 3, ['👩‍', '👧']],
    ['nothing into no parts', ' \n\n&#32;', 10, []],
  ])('splits %s', (_, markdown, maxLength, parts) => {
    expect(split(markdown, maxLength)).toEqual(parts);
  });

  it("repeats a table's header, and gives a row that is too long as text", () => {
    const header = '| h |\n| --- |\n';
    const [a, b, long] = ['a'.repeat(20), 'b'.repeat(20), 'c'.repeat(35)];
    expect(split(`${header}${a}\n${b}\n${long}`, 40)).toEqual([`${header}| ${a} |`, `${header}| ${b} |`, long]);
  });

  it('keeps flags whole in a very long word', () => {
    expect(split(`a${'🇩🇪'.repeat(600)}`, 1003).map((part) => part.length)).toEqual([1001, 1000, 400]);
  });

  it('renders a short reply once', () => {
    let renders = 0;
    renderParts('**a**\n\nb', { maxLength: 100, render: () => String(++renders) });
    expect(renders).toBe(1);
  });

  it.each(['a', 'a ', 'a\n', 'a\n\n', '- a\n'])('does work in proportion to the number of %j', (unit) => {
    const workFor = (count: number) => {
      let work = 0;
      const measure = ({ length }: string) => ((work += length), length);
      renderParts(unit.repeat(count), { render: toMarkdown, maxLength: 200, measure });
      return work;
    };
    expect(workFor(8000) / workFor(1000)).toBeLessThan(10);
  });
});
