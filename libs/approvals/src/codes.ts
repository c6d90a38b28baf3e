// No I, O, 0 or 1, which people mix up.
const LETTERS = 'ABCDEFGHJKLMNPQRSTUVWXYZ';
const DIGITS = '23456789';
const SHORT_CODES = LETTERS.length ** 2 * DIGITS.length;
// Shares no factor with the count, so every code is reached, and those of neighbouring requests differ throughout.
const STRIDE = 1787;

/** A digit in second place keeps a code from being a word. */
export const CODE = /^[A-Z][2-9][A-Z]{1,8}$/i;

/** No two numbers have one code, so a late answer never meets another request. Codes grow as numbers do. */
export function codeOf(number: number): string {
  let rest = Math.floor(number / SHORT_CODES) * SHORT_CODES + (((number + 1) * STRIDE) % SHORT_CODES);
  let code = '';
  for (let place = 0; place < 3 || rest > 0; place++) {
    const alphabet = place === 1 ? DIGITS : LETTERS;
    code += alphabet.charAt(rest % alphabet.length);
    rest = Math.floor(rest / alphabet.length);
  }
  return code;
}
