import { renderParts } from '@gatehouse/core';
import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { htmlToText } from './html-text.js';
import { format } from './render.js';

const render = (markdown: string) =>
  renderParts(markdown, format)
    .join('')
    .replace(/ style="[^"]*"/g, '');

it.each([
  ['## A *b* ~~c~~ `<d>`', '<h2>A <em>b</em> <del>c</del> <code>&lt;d&gt;</code></h2>'],
  ['one\ntwo', '<p>one<br>two</p>'],
  ['3. a\n   - [x] b', '<ol start="3"><li>a<ul><li>☑ b</li></ul></li></ol>'],
  ['> ```js\n> a < b\n> ```', '<blockquote><pre><code>a &lt; b</code></pre></blockquote>'],
  ['a|b\n-|-\n1|2', '<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></table>'],
  ['![chart](https://example.org/i.png)', '<p><a href="https://example.org/i.png">chart</a></p>'],
])('renders %j', (markdown, html) => {
  expect(render(markdown)).toBe(html);
});

it('keeps, of any Markdown, every letter in both forms, within the limit and with no markup of its own', async () => {
  const markup = ['*', '**', '`', '|', '"', '&', '\n', '\n\n', '\n> ', '\n- ', '\n# ', '\n```\n\n', '\nh|h\n-|-\n§|§'];
  const hostile = ['<img src=x>', '<script>', '<!--', '![§](http://a.b/c)', '[§](javascript:x)', '[§](http://a.b/"x=)'];
  const templates = fc.string({ unit: fc.constantFrom('§', ' § ', ...markup, ...hostile), maxLength: 60, size: 'max' });
  const lettersOf = (text: string) => [...new Set(text.match(/[\u4e00-\u9fff]/g))].join('');
  const ours =
    /<\/?(p|br|h\d|em|strong|code|pre|blockquote|ul|li|hr|table|t[rhd]|a)( style="[^"]*"| href="http[^"]*")?>/g;

  const property = fc.asyncProperty(templates, fc.integer({ min: 500, max: 2000 }), async (template, maxLength) => {
    let letter = 0x4e00;
    const markdown = template.replaceAll('§', () => String.fromCharCode(letter++));
    // The rest of the line that opens a fence is not content.
    fc.pre(!/```.*[\u4e00-\u9fff]/.test(markdown));
    const parts = renderParts(markdown, { ...format, maxLength });
    const visible = parts.join('').replace(ours, '');
    expect(parts.filter(({ length }) => length > maxLength)).toEqual([]);
    expect(visible).not.toMatch(/[<>]/);
    expect(lettersOf(visible)).toBe(lettersOf(markdown));
    expect(
      lettersOf(await htmlToText(parts.join(''), 'ours'))
        .split('')
        .sort()
        .join(''),
    ).toBe(lettersOf(markdown));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
