import type { z } from 'zod';
import { BadInput } from './errors.js';
import { parseJson } from './json.js';

const MAX_DEPTH = 64;

function nestsTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((inner) => nestsTooDeep(inner, depth + 1));
}

/** Reads a JSON body that a program sent. Throws `BadInput` that names the first faulty field. */
export function parseBody<T>(body: Buffer, schema: z.ZodType<T>): T {
  const json = parseJson(new TextDecoder().decode(body));
  if (json === undefined) throw new BadInput('The body is not JSON.');
  if (nestsTooDeep(json)) throw new BadInput(`The body nests deeper than ${MAX_DEPTH} levels.`);
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new BadInput(`${issue?.path.join('.') || 'The body'}: ${issue?.message}`);
}

/** A field of a platform's payload that counts as absent when it cannot be read, and so costs no message. */
export const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
