const MARKER = /w\d+w/g;

// Each `§` becomes a numbered word, by which a test sees that nothing was lost, repeated or moved.
const HOSTILE = [
  '§ <b>open <script>alert(1)</script> </i> <!-- § --> & &amp; &#0; &nope; 1 < 2 > 0',
  '**§ *crossed** marks* ~~§ `tick ** _under_score_ \\* [half]( §',
  '@everyone @here @someone <@U1> <!channel> #1 /start §',
  '[§](javascript:alert(1)) [§](<https://example.com/?a="b"&c=\\<d\\>>) ![§](https://example.com/i.png)',
  '```"><b>\n§ </code></pre> ``` &lt;\n```',
  '> § quote\n> > § deeper\n> > ```\n> > §\n> > ```',
  '1. §\n   - **§ `<code>`**\n     - [`§`](https://example.com)',
  '| § | <td> |\n|---|---|\n| § | a\\|b |',
  '# § <h1>\n\n---\n\n\u202E§ مرحبا 👩‍👩‍👧 e\u0301',
  '```\n§ never closed',
].join('\n\n');

function numbered(template: string): string {
  let count = 0;
  return template.replaceAll('§', () => `w${++count}w`);
}

export function hostileMarkdown(): string {
  return numbered(HOSTILE);
}

/** A paragraph, a run of bold, a code block and a list, each too long for one message. */
export function longMarkdown(maxLength: number): string {
  const filler = 'and <some> more & more words 🙂 '.repeat(3);
  const many = (piece: string) => piece.repeat(Math.ceil(maxLength / filler.length) + 1);
  const words = many(`§ ${filler}`).trim();
  return numbered(
    [words, `**${words} §**`, `\`\`\`js\n${many(`§ ${filler}\n`)}\`\`\``, many(`- § ${filler}\n`)].join('\n\n'),
  );
}

export function markersIn(text: string): string[] {
  return text.match(MARKER) ?? [];
}
