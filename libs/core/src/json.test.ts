import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { cleanText, toCleanJson } from './json.js';

it('cleans JSON as it cleans text, also next to backslashes and text that looks like an escape', async () => {
  const unit = fc.constantFrom('\0', '\ud83d', '\ude42', '\\', 'u0000', 'ud800', '"', '\u0001', 'a');
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (text) => {
      expect(JSON.parse(toCleanJson({ [text]: text }))).toEqual({ [cleanText(text)]: cleanText(text) });
    }),
    { numRuns: 1000 },
  );
});
