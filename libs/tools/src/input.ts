import { type JsonObject, messageOf } from '@gatehouse/core';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { type Check, compileJsonSchema, describeProblems } from './json-schema.js';

type Standard = StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;

/** What the model is shown of a tool's arguments, and what checks them. */
export interface Input {
  input: JsonObject;
  check: Check;
}

const NO_ARGUMENTS = { type: 'object', properties: {}, additionalProperties: false };

function jsonSchemaOf({ jsonSchema }: Standard): JsonObject {
  if (!jsonSchema) throw new Error('its library gives no JSON Schema (Standard JSON Schema), which the model needs');
  let cause: unknown;
  for (const target of ['draft-2020-12', 'draft-07']) {
    try {
      return jsonSchema.input({ target }) as JsonObject;
    } catch (error) {
      cause ??= error;
    }
  }
  throw new Error(`it cannot be given as JSON Schema, which the model needs (${messageOf(cause)})`);
}

function standardInput(standard: Standard): Input {
  return {
    input: jsonSchemaOf(standard),
    async check(input) {
      try {
        const result = await standard.validate(structuredClone(input));
        if (!result.issues) return { value: result.value };
        const problems = result.issues.map(({ path = [], message }) => ({
          path: Array.from(path, (step) => String(typeof step === 'object' ? step.key : step)),
          message,
        }));
        return { problem: describeProblems(problems) || 'the arguments are not valid' };
      } catch (error) {
        return { problem: `the arguments could not be checked: ${messageOf(error)}` };
      }
    },
  };
}

async function jsonInput(schema: object): Promise<Input> {
  const input = JSON.parse(JSON.stringify(schema)) as JsonObject;
  return { input, check: await compileJsonSchema(input, { strict: true }) };
}

/** Throws what is wrong with the schema. */
export async function inputOf(schema: object = NO_ARGUMENTS): Promise<Input> {
  const made = '~standard' in schema ? standardInput(schema['~standard'] as Standard) : await jsonInput(schema);
  if (made.input.type !== 'object')
    throw new Error('a model sends its arguments as an object, so "type" must be "object"');
  return made;
}
