export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Postgres refuses NUL and lone surrogates, and one refused row would fail its whole batch. */
export function cleanText(text: string): string {
  return text.toWellFormed().replaceAll('\0', '');
}

// JSON.stringify writes these escapes for NUL and lone surrogates alone. An escaped backslash is matched to skip it.
const UNSTORABLE = /\\(?:\\|u0000|ud[89a-f][\da-f]{2})/g;

/** JSON whose every string has been through the equivalent of `cleanText`. */
export function toCleanJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\u')) return json;
  return json.replace(UNSTORABLE, (escape) => (escape === '\\\\' ? escape : escape === '\\u0000' ? '' : '\uFFFD'));
}
