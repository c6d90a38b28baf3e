import { isObject, SetupError } from '@gatehouse/core';
import { closest } from 'fastest-levenshtein';
import { z } from 'zod';

/** One thing wrong in a bot's folder. It quotes no value, since any value may be a pasted secret. */
export interface Fault {
  file: string;
  /** Absent when the fault is the whole file's. */
  key?: string;
  problem: string;
  fix: string;
}

export class FaultyBot extends SetupError {
  constructor(readonly faults: Fault[]) {
    const lines = faults.map(({ file, key, problem, fix }) => `${file}${key ? `: ${key}` : ''}\n  ${problem} ${fix}`);
    super(`${lines.join('\n')}\n\n${faults.length} ${faults.length === 1 ? 'fault' : 'faults'} in the bot's folder.`);
  }
}

const KINDS: Record<string, string> = {
  string: 'text in quotes',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list in [ ]',
  object: 'an object in { }',
  record: 'an object in { }',
};

/** Quotes a value only when it is a plain short word, which no token is. */
export const quoted = (value: unknown): string =>
  typeof value === 'string' && /^[a-z][a-z_-]{0,23}$/i.test(value) ? ` "${value}"` : '';

// A token may be pasted as a key too. It has a long run with digits, which no key has.
const isTokenLike = (key: PropertyKey) =>
  String(key)
    .split(/[^\w-]/)
    .some((run) => run.length >= 24 && /\d/.test(run));

export const keyOf = (path: readonly PropertyKey[]): string | undefined =>
  z.core.toDotPath(path.map((key) => (isTokenLike(key) ? '(hidden)' : key))) || undefined;

export function nearest(name: string, known: string[]): string {
  const lower = name.toLowerCase();
  const near = closest(
    lower,
    known.map((key) => key.toLowerCase()),
  );
  return (
    known.find((key) => key.toLowerCase().startsWith(lower)) ?? known.find((key) => key.toLowerCase() === near) ?? ''
  );
}

// Only an error map sees the schema that refused a key, so it passes the known keys on in the message.
const listKnownKeys: z.core.$ZodErrorMap = (issue) =>
  issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject
    ? Object.keys(issue.inst.shape).join(' ')
    : undefined;

function explain(issue: z.core.$ZodIssue): Pick<Fault, 'problem' | 'fix'> {
  const missing = issue.input === undefined ? 'This key is required.' : undefined;
  switch (issue.code) {
    case 'custom':
      return { problem: issue.message, fix: String(issue.params?.fix ?? 'Change it.') };
    case 'invalid_type':
      return {
        problem: missing ?? 'This is the wrong kind of value.',
        fix: `Write ${KINDS[issue.expected] ?? issue.expected}.`,
      };
    case 'invalid_value':
      return {
        problem: missing ?? `The value${quoted(issue.input)} is unknown.`,
        fix: `Use one of: ${issue.values.map(String).join(', ')}.`,
      };
    case 'invalid_union':
      return { problem: missing ?? 'This is the wrong kind of value.', fix: issue.message };
    case 'too_small':
      return issue.origin === 'number'
        ? {
            problem: 'This is too small.',
            fix: `Write ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}.`,
          }
        : { problem: 'This is empty.', fix: 'Fill it in.' };
    case 'too_big':
      return { problem: 'This is too large.', fix: `Write at most ${issue.maximum}.` };
    case 'invalid_format':
      return {
        problem: issue.message,
        fix: issue.format === 'url' ? 'Write all of it, as in "https://host/path".' : 'Correct it.',
      };
    default:
      return { problem: issue.message, fix: 'Correct it.' };
  }
}

function faultsOf(file: string, issue: z.core.$ZodIssue, parent: PropertyKey[] = []): Fault[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      file,
      key: keyOf([...path, key]),
      problem: 'This key is unknown.',
      fix: `The nearest known key is "${nearest(key, issue.message.split(' '))}".`,
    }));
  }
  if (issue.code === 'invalid_union' && isObject(issue.input)) {
    // The branch that took the object has the precise faults.
    const inside = (each: z.core.$ZodIssue) => each.path.length > 0 || each.code === 'unrecognized_keys';
    const branch = issue.errors.find((issues) => issues.every(inside));
    if (branch) return branch.flatMap((each) => faultsOf(file, each, path));
  }
  return [{ file, key: keyOf(path), ...explain(issue) }];
}

/** The parsed value, or nothing once its faults are in `faults`. */
export function validate<T>(file: string, schema: z.ZodType<T>, value: unknown, faults: Fault[]): T | undefined {
  const result = schema.safeParse(value, { error: listKnownKeys, reportInput: true });
  faults.push(...(result.error?.issues.flatMap((issue) => faultsOf(file, issue)) ?? []));
  return result.data;
}
