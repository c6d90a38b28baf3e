import { type Fault, validate } from '@gatehouse/config';
import { Refused } from '@gatehouse/routes';
import type { z } from 'zod';

export type FieldFault = Omit<Fault, 'file'>;

/** Input that does not fit. A form shows each fault at its field. No fault quotes a value, which may be a secret. */
export class Invalid extends Refused {
  constructor(readonly faults: FieldFault[]) {
    super(400, faults.map(({ key, problem, fix }) => `${key ? `${key}: ` : ''}${problem} ${fix}`).join('\n'));
  }
}

export function found<T>(thing: T | undefined | null | false, what: string): T {
  if (!thing) throw new Refused(404, `There is no such ${what}.`);
  return thing;
}

function read<T>(schema: z.ZodType<T>, value: unknown) {
  const faults: Fault[] = [];
  const result = validate('', schema, value, faults);
  return { result, faults: faults.map(({ key, problem, fix }): FieldFault => ({ key, problem, fix })) };
}

export const faultsIn = (schema: z.ZodType, value: unknown): FieldFault[] => read(schema, value).faults;

export function valid<T>(schema: z.ZodType<T>, value: unknown): T {
  const { result, faults } = read(schema, value);
  if (faults.length > 0) throw new Invalid(faults);
  return result as T;
}
