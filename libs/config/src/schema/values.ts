import ms from 'ms';
import { z } from 'zod';

export const SECRET_NAME = /(token|secret|password|passwd|(^|[_-])(pass|pat)|(api|access|secret|private)[_-]?key)$/i;

// Tokens are mixed in case or have a long run with digits. Variables' names are neither.
const isVariableName = (value: string) =>
  /^[A-Z_][A-Z\d_]*$/.test(value) && !value.split('_').some((run) => run.length >= 20 && /\d/.test(run));

const variableName = z.string().refine(isVariableName, {
  error: 'This is not the name of an environment variable.',
  params: { fix: 'Write a name in capitals, such as MY_TOKEN, and put the secret in .env as MY_TOKEN=...' },
});

/** The two ways to name a secret: `<id>EnvVar` and `<id>File`. */
export function secretKeys<Id extends string>(id: Id, label: string) {
  return {
    [`${id}EnvVar`]: variableName.optional().describe(`The environment variable that holds: ${label}`),
    [`${id}File`]: z.string().min(1).optional().describe(`A file, read again when it changes, that holds: ${label}`),
  } as Record<`${Id}EnvVar` | `${Id}File`, z.ZodOptional<z.ZodString>>;
}

/** Zod skips a refinement once any key is faulty. With this it still runs, so that all faults show at once. */
export const despiteOtherFaults = {
  when: ({ value }: { value: unknown }) => typeof value === 'object' && value !== null,
};

export function addFault(context: z.RefinementCtx, key: string, problem: string, fix: string): void {
  context.addIssue({ code: 'custom', path: [key], message: problem, params: { fix } });
}

export function checkSecretKeys(
  value: Record<string, unknown>,
  context: z.RefinementCtx,
  id: string,
  required?: { usualEnvVar: string },
): void {
  const given = [`${id}EnvVar`, `${id}File`].filter((key) => value[key] !== undefined);
  if (given.length === 2) addFault(context, `${id}File`, `${id}EnvVar is set too.`, 'Keep one of the two.');
  if (given.length === 0 && required) {
    const fix = `Add "${id}EnvVar": "${required.usualEnvVar}", and set that variable in .env.`;
    addFault(context, `${id}EnvVar`, 'This key is required.', fix);
  }
}

/** Comes out in milliseconds. */
export const duration = z
  .string({ error: 'Write a duration.' })
  .refine((text) => /^[1-9]\d{0,5}[smhd]$/.test(text), {
    error: 'This is not a duration.',
    params: { fix: 'Write a whole number and s, m, h or d, such as "90s", "8h" or "30d".' },
  })
  .transform((text) => ms(text as ms.StringValue));

export const schemaKey = { $schema: z.string().optional() };
