import { renderParts } from '@gatehouse/core';
import { describe, expect, it } from '@jest/globals';
import { format, toPlainText } from './render.js';

describe('format', () => {
  it.each([
    ['# Title\n\n**a *b*** ~~c~~\nnext', '<b>Title</b>\n\n<b>a <i>b</i></b> <s>c</s>\nnext'],
    ['<b>1 & 2</b>', '&lt;b&gt;1 &amp; 2&lt;/b&gt;'],
    ['**a `b` c**', '<b>a </b><code>b</code><b> c</b>'],
    ['[`a` @ada](https://example.com/?a&b)', '<a href="https://example.com/?a&amp;b">a @ada</a>'],
    ['> a\n> > b', '<blockquote>a\n\nb</blockquote>'],
    ['```js\na < b\n```', '<pre><code class="language-js">a &lt; b</code></pre>'],
    ['3. a\n   - [x] b\n4. c', '3. a\n   • ☑ b\n4. c'],
    ['- a\n  ```\n  b\n  c\n  ```', '• a\n   <pre>b\nc</pre>'],
    ['@ada_l /start@bot', '<code>@ada_l</code> <code>/start@bot</code>'],
    ['@**ada_l**', '<code>@</code><b>ada_l</b>'],
    ['ada@example.com and/or /usr/bin', 'ada@example.com and/or /usr/bin'],
    ['[Ada](tg://user?id=1) tg://user?id=1', 'Ada <code>tg://user?id=1</code>'],
    ['[Ada](mailto:ada@example.com)', 'Ada (mailto:ada@example.com)'],
    ['|a|n|\n|-|-:|\n|bcd|10|', '<pre>a   |  n\n----+---\nbcd | 10</pre>'],
  ])('renders %j as %j', (markdown, expected) => {
    expect(renderParts(markdown, format)).toEqual([expected]);
  });

  it('shows a table that is too wide for a phone as records', () => {
    const wide = 'x'.repeat(35);
    const record = `<b>a: </b>${wide}\n<b>b: </b>${wide}`;
    expect(renderParts(`a|b\n-|-\n${`${wide}|${wide}\n`.repeat(2)}`, format)).toEqual([`${record}\n\n${record}`]);
  });

  it('makes no message of markup that shows nothing', () => {
    expect(renderParts('```\n \n```\n\n>\n\n#', format)).toEqual([]);
  });

  it('counts text, and not markup', () => {
    expect(renderParts(`**a${'&'.repeat(4094)}a**`, format)).toHaveLength(1);
    expect(renderParts(`**a${'&'.repeat(4095)}a**`, format)).toHaveLength(2);
  });

  it('splits a run of emoji between them', () => {
    expect(renderParts('🙂'.repeat(5000), format)).toEqual([2048, 2048, 904].map((count) => '🙂'.repeat(count)));
  });

  it('splits where Telegram would ignore further entities', () => {
    const parts = renderParts('`a` '.repeat(150), format);
    expect(parts.map((part) => part.split('<code>').length - 1)).toEqual([100, 50]);
  });

  it('splits where the targets of links would be too long together', () => {
    expect(renderParts(`[a](https://example.com/${'x'.repeat(3000)}) `.repeat(4), format)).toHaveLength(2);
  });
});

describe('toPlainText', () => {
  it('keeps the text and the targets of links, and pings nobody', () => {
    const [html = ''] = renderParts('**a** &amp;lt; <i> [b](https://b.example/?c&d) https://e.example @ada', format);
    expect(toPlainText(html)).toBe('a &lt; <i> b (https://b.example/?c&d) https://e.example ＠ada');
  });

  it('leaves out targets that would make the message too long', () => {
    const label = 'a'.repeat(4096);
    expect(toPlainText(`<a href="https://example.com">${label}</a>`)).toBe(label);
  });
});
