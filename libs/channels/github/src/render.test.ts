import { renderParts } from '@gatehouse/core';
import { expect, it } from '@jest/globals';
import { format } from './render.js';

it.each([
  ['ask @ada or @acme/core.', 'ask `@ada` or `@acme/core`.'],
  ['&#64;ada \\@bob @a@b', '`@ada` `@bob` `@a@b`'],
  ['`x`@ada', '`x`\u200b`@ada`'],
  ['` @ada', '\\` `@ada`'],
  ['www.example.com`a @ada`', 'www\\.example.com`a @ada`'],
  ['ada@example.com, `@ada`, zod@4', 'ada@example.com, `@ada`, zod@4'],
  ['```\n@ada <b>\n```', '```\n@ada <b>\n```'],
  ['https://example.com/@ada/a_b', '<https://example.com/@ada/a_b>'],
  ['<img src=x> <!-- gatehouse:a -->', '&lt;img src=x> &lt;!-- gatehouse:a -->'],
  ['![chart](https://example.com/?secret)', '[chart](https://example.com/?secret)'],
  ['done\n/lgtm', 'done\n\\/lgtm'],
  ['fixes #12 in snake_case', 'fixes #12 in snake_case'],
  ['```\nnever closed', '```\nnever closed\n```'],
])('renders %j as %j', (markdown, expected) => {
  expect(renderParts(markdown, format)).toEqual([expected]);
});
