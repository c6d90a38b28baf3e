import { describe, expect, it } from '@jest/globals';
import { parseMarkdown } from './parse.js';
import { toMarkdown } from './serialize.js';

const text = (value: string) => ({ type: 'text', text: value });

describe('parseMarkdown', () => {
  it.each([
    ['a\nb', [text('a'), { type: 'break' }, text('b')]],
    ['<b>a</b> &amp;', [text('<b>a</b> &')]],
    ['a [b](javascript:alert(1)) [c](tg://user?id=1) [d](e.md)', [text('a b c d')]],
    ['[a](mailto:a@b.example)', [{ type: 'link', url: 'mailto:a@b.example', children: [text('a')] }]],
    ['![](https://a.example)', [{ type: 'link', url: 'https://a.example', children: [text('https://a.example')] }]],
    ['*a _b_ c*', [{ type: 'emphasis', children: [text('a b c')] }]],
  ])('reads %j', (source, children) => {
    expect(parseMarkdown(source)).toEqual([{ type: 'paragraph', children }]);
  });

  it.each(['> ', '- ', '1. > ', '*a ', '[', '![', '**_'])('loses no text under 5000 levels of %j', (opener) => {
    const closer = opener === '*a ' ? ' a*' : opener === '**_' ? '_**' : '](https://a.example)';
    const written = toMarkdown(parseMarkdown(`${opener.repeat(5000)}deep${closer.repeat(5000)}\n\nafter`));
    expect(written).toMatch(/deep.*after$/s);
  });

  it('keeps the cells that a row has too many', () => {
    expect(parseMarkdown('| a | b |\n|---|---|\n| 1 | `x|y` |')).toMatchObject([
      { rows: [[[text('1')], [{ type: 'code', text: 'x|y' }]]] },
    ]);
  });

  it('resolves references, and shows the definitions that no link uses', () => {
    const source = '[a][1]\n\n[1]: https://a.example\n[Error]: timeout';
    expect(toMarkdown(parseMarkdown(source))).toBe('[a](https://a.example)\n\n\\[Error\\]: timeout');
  });

  it('stops continuing quotes over unmarked lines once there are very many', () => {
    expect(parseMarkdown('> a\nb')).toMatchObject([{ type: 'quote' }]);
    expect(parseMarkdown(`> a\n${'b\n'.repeat(2000)}`)).toMatchObject([{ type: 'quote' }, { type: 'paragraph' }]);
  });
});

describe('toMarkdown', () => {
  it.each([
    '## A *b* \\#',
    '**a *b*** ~~c~~ ``d`e``',
    '- [x] a\n  - b\n- [ ] c\n\n+ another list',
    '9. a\n10. b\n\n    ````sh\n    ```\n\n    c\n    ````',
    '> a\n> \n> > b',
    '| a | b |\n| :-: | --- |\n| `\\|` | \\| |',
    'wow\\![a](https://a.example/\\(b)',
    '1\\. a\n\\- b\n\n***',
  ])('writes %j as it was read', (source) => {
    expect(toMarkdown(parseMarkdown(source))).toBe(source);
  });

  it('leaves out a style whose delimiters would show', () => {
    expect(toMarkdown(parseMarkdown('a**b**c'), (word) => (word === 'b' ? '`b`' : word))).toBe('a`b`c');
  });
});
