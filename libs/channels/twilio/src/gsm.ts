// A segment holds 160 characters of this alphabet. One character from outside it makes every segment hold 70.
const GSM = /^[\n\r -_a-~£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà€]*$/;

const STAND_INS: [RegExp, string][] = [
  [/[‘’‚‛′‹›´`]/g, "'"],
  [/[“”„‟″«»]/g, '"'],
  [/[‐‑‒–—―−•◦‣·]/g, '-'],
  [/[\t\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, ' '],
  [/[\u00AD\u200B\u2060\uFEFF]/g, ''],
  [/…/g, '...'],
  [/→/g, '->'],
  [/←/g, '<-'],
  [/≤/g, '<='],
  [/≥/g, '>='],
  [/×/g, 'x'],
];

export const isGsm = (text: string): boolean => GSM.test(text);

/** Swaps typography for what reads the same. Letters and emoji stay. */
export const withStandIns = (text: string): string =>
  STAND_INS.reduce((result, [pattern, standIn]) => result.replace(pattern, standIn), text);
