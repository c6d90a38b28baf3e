/** The caller sent something that we cannot use. The message names the cause, and is shown to them. */
export class BadInput extends Error {}

/** Something that the operator must mend. The message says what to do, and is shown with no stack. */
export class SetupError extends Error {}

export function messageOf(error: unknown): string {
  if (typeof error !== 'object' || error === null) return String(error);
  // A failed connection to a name with several addresses has a code and no message.
  const { message, code } = error as { message?: string; code?: string };
  return message || code || 'unknown error';
}

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}
