import { parseEnvText } from '@gatehouse/config';
import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { withVariable } from './env-text.js';

it('writes any value that lacks one kind of quote so that it reads back exactly', async () => {
  const unit = fc.constantFrom('a', 'é', ' ', '#', '$', '=', '"', '`', '\\', 'n', '\n');
  const values = fc.string({ unit }).filter((value) => !/=[ ]+$/m.test(value));
  await fc.assert(
    fc.asyncProperty(values, async (value) => {
      const text = withVariable(withVariable('A=1\n', 'KEY', value), 'B', "it's");
      expect(parseEnvText(text)).toEqual({ A: '1', KEY: value, B: "it's" });
    }),
  );
});

it.each([
  ['adds a line end that is missing', '# mine\nA = "1"', '# mine\nA = "1"\nKEY=new\n'],
  ['keeps a byte order mark and CRLF', '\uFEFFA=1\r\n', '\uFEFFA=1\r\nKEY=new\r\n'],
  ['fills in the line that is there', 'export KEY=\r\nMY_KEY=1\r\n', 'export KEY=new\r\nMY_KEY=1\r\n'],
  ["leaves a line inside another's value", 'A="1\nKEY=2"\n', 'A="1\nKEY=2"\nKEY=new\n'],
])('%s', (_, before, after) => {
  expect(withVariable(before, 'KEY', 'new')).toBe(after);
});

it('refuses a value that no spelling keeps, and does not quote it', () => {
  expect(() => withVariable('', 'KEY', 'hunter\'"`#')).toThrow(/^KEY cannot be written to .env(?!.*hunter)/);
});
