import { isObject, type JsonObject, type ToolContext } from '@gatehouse/core';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { z } from 'zod';

const DAY_IN_SECONDS = 86_400;

/** The default export of a file in `tools/`. */
export interface ToolDefinition<Input = JsonObject> {
  /** Tells the model what the tool does, and when to use it. */
  description: string;
  /** JSON Schema, or a Standard Schema that can give JSON Schema. Left out, the tool takes no arguments. */
  input?: JsonObject | (StandardSchemaV1<unknown, Input> & StandardJSONSchemaV1<unknown, Input>);
  /** Whether a person must approve the call. Of a function's results, only `false` lets it run unasked. */
  approval?: boolean | ((input: Input) => boolean | Promise<boolean>);
  /** May be run again when a crash left its outcome unknown. */
  idempotent?: boolean;
  /** In place of `limits.toolSeconds`. */
  timeoutSeconds?: number;
  /** The model reads a string as it is, and anything else as JSON. Each `File` in the result is sent with the reply. */
  run(input: Input, context: ToolContext): unknown;
}

const isFunction = (value: unknown) => typeof value === 'function';

const valueThat = (fits: (value: unknown) => boolean, error: string, fix: string) =>
  z.custom(fits, { error, params: { fix }, abort: false });

export const definitionSchema = z.strictObject({
  description: z.string().trim().min(1),
  input: valueThat(
    // Some libraries' schemas are functions.
    (input) => isObject(input) || (isFunction(input) && '~standard' in input),
    'This is not a schema.',
    'Write a JSON Schema object or a Standard Schema, or leave it out.',
  ).optional(),
  approval: valueThat(
    (approval) => typeof approval === 'boolean' || isFunction(approval),
    'This is the wrong kind of value.',
    'Write true, false, or a function of the input.',
  ).optional(),
  idempotent: z.boolean().optional(),
  timeoutSeconds: z.number().positive().max(DAY_IN_SECONDS).optional(),
  run: valueThat(isFunction, 'A tool needs this function.', 'Write: async run(input, context) { ... }'),
});
