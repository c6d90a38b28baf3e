import { type CheckedInput, type JsonObject, messageOf } from '@gatehouse/core';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';

const MAX_PROBLEMS = 10;
const DRAFT_07 = 'http://json-schema.org/draft-07/schema';
const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema';

export type Check = (input: unknown) => Promise<CheckedInput>;

const validators = new Map<string, Promise<Ajv>>();
const checks = new WeakMap<JsonObject, Promise<Check>>();

// A misspelt keyword checks nothing. Ajv's other warnings are about schemas that are odd, but valid.
function refuseUnknownKeyword(warning: unknown): void {
  const keyword = /unknown keyword: ("(?!x-).*")/.exec(String(warning))?.[1];
  if (keyword) throw new Error(`${keyword} is not a keyword of JSON Schema`);
}

async function createValidator(dialect: string, strict: boolean): Promise<Ajv> {
  const options: Options = {
    allErrors: true,
    useDefaults: true,
    strict: false,
    strictNumbers: true,
    strictSchema: strict && 'log',
    logger: strict && { log() {}, warn: refuseUnknownKeyword, error() {} },
  };
  const ajv =
    dialect === DRAFT_07
      ? new (await import('ajv')).Ajv(options)
      : new (await import('ajv/dist/2020.js')).Ajv2020(options);
  const formats = await import('ajv-formats');
  return formats.default.default(ajv).addKeyword('$anchor');
}

async function compileAs(dialect: string, schema: JsonObject, strict: boolean): Promise<ValidateFunction> {
  const key = `${dialect} ${strict}`;
  if (!validators.has(key)) validators.set(key, createValidator(dialect, strict));
  const ajv = await (validators.get(key) as Promise<Ajv>);
  // With `$async`, Ajv would answer with a promise, which reads as "valid".
  const { $schema: _dialect, $async: _async, ...body } = schema;
  try {
    return ajv.compile(body);
  } finally {
    ajv.removeSchema(body);
  }
}

async function compile(schema: JsonObject, strict: boolean): Promise<ValidateFunction> {
  const { $schema } = schema;
  if ($schema === undefined) {
    return compileAs(DRAFT_2020, schema, strict).catch((error: unknown) =>
      compileAs(DRAFT_07, schema, strict).catch(() => Promise.reject(error as Error)),
    );
  }
  const bare = (uri: unknown) => String(uri).replace(/^https?:|#$/g, '');
  const dialect = [DRAFT_07, DRAFT_2020].find((each) => bare(each) === bare($schema));
  if (!dialect) throw new Error('"$schema" names neither draft-07 nor 2020-12');
  return compileAs(dialect, schema, strict);
}

/** Names each argument that is wrong, for the model or an approver to mend. */
export function describeProblems(problems: { path: string[]; message: string }[]): string {
  const lines = problems.map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`);
  return [...new Set(lines)].slice(0, MAX_PROBLEMS).join('; ');
}

function problemOf({ instancePath, message = 'is not valid', params }: ErrorObject) {
  const detail: unknown =
    params.additionalProperty ?? params.unevaluatedProperty ?? params.allowedValues ?? params.allowedValue;
  return {
    path: instancePath.split('/').slice(1),
    message: detail === undefined ? message : `${message} (${JSON.stringify(detail)})`,
  };
}

/** Throws what is wrong with the schema. `strict` also refuses unknown keywords and formats. */
export async function compileJsonSchema(schema: JsonObject, { strict = false } = {}): Promise<Check> {
  const validate = await compile(schema, strict);
  return async (input) => {
    // Ajv writes the defaults into what it is given.
    const value = structuredClone(input);
    return validate(value) ? { value } : { problem: describeProblems((validate.errors ?? []).map(problemOf)) };
  };
}

/** Compiles at first use. A schema that cannot be compiled lets nothing through. */
export async function checkAgainst(schema: JsonObject, input: unknown): Promise<CheckedInput> {
  if (!checks.has(schema)) checks.set(schema, compileJsonSchema(schema));
  try {
    const check = await (checks.get(schema) as Promise<Check>);
    return await check(input);
  } catch (error) {
    return { problem: `the tool's schema cannot be used: ${messageOf(error)}` };
  }
}

/** What is wrong with the value, if anything. The value is left as it is. */
export async function jsonSchemaProblem(schema: JsonObject, value: unknown): Promise<string | undefined> {
  return (await checkAgainst(schema, value)).problem;
}
