import { NativeSelect, Switch, Textarea, TextInput } from '@mantine/core';
import { words } from '../ui/format.js';

export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  maxLength?: number;
  properties?: Record<string, Schema>;
  required?: string[];
}

export type Values = Record<string, unknown>;
export type Entered = Record<string, string | undefined>;

const NAMED_AS = { url: 'URL', api: 'API', id: 'ID', tls: 'TLS', http: 'HTTP' } as Entered;

const labelOf = (key: string) => words(key).replace(/\w+/g, (word) => NAMED_AS[word.toLowerCase()] ?? word);

export const keysOf = (schema: Schema): string[] =>
  Object.keys(schema.properties ?? {}).filter((key) => !key.startsWith('$'));

/** A refusal has one line for each fault, which starts with the field's name. */
export const faultAt = (error: Error | null, name: string): string | undefined =>
  error?.message
    .split('\n')
    .find((line) => line.startsWith(name) && /^[:.[]/.test(line.slice(name.length)))
    ?.replace(/^\S+: /, '');

const isSwitch = (field: Schema, value: unknown) => field.type === 'boolean' && (value ?? field.default) !== undefined;

function textOf(value: unknown): string {
  if (value === undefined) return '';
  if (Array.isArray(value)) return value.join('\n');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function valueOf({ type }: Schema, text: string): unknown {
  if (type === 'string') return text.trim();
  if (type === 'array') return text.split(/[\n,]/).flatMap((entry) => entry.trim() || []);
  try {
    return JSON.parse(text);
  } catch {
    // The server knows what fits, and says so.
    return text;
  }
}

/** What was entered, in the schema's types. A field left at its default is left out, so that it follows the default. */
export function valuesOf(schema: Schema, prefix: string, entered: Entered, before: Values = {}): Values {
  const values: Values = {};
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    const text = entered[`${prefix}.${key}`];
    const value = isSwitch(field, before[key]) ? text !== undefined : text && valueOf(field, text);
    if (value !== undefined && value !== field.default) values[key] = value;
  }
  return values;
}

interface FieldsProps {
  schema: Schema;
  prefix: string;
  keys?: string[];
  values?: Values;
  /** Added to the schema's descriptions, by key. */
  hints?: Entered;
  error: Error | null;
}

/** The inputs for an object's JSON Schema. What has no input of its own is entered as JSON. */
export function SchemaFields({ schema, prefix, keys = keysOf(schema), values = {}, hints, error }: FieldsProps) {
  return keys.map((key) => {
    const field = schema.properties?.[key] ?? {};
    const name = `${prefix}.${key}`;
    const description = [field.description?.replace(/\.?$/, '.'), hints?.[key]].filter(Boolean).join(' ');
    const common = { name, label: field.title ?? labelOf(key), description, error: faultAt(error, name) };
    if (isSwitch(field, values[key]))
      return <Switch key={key} {...common} defaultChecked={Boolean(values[key] ?? field.default)} />;

    const input = { ...common, defaultValue: textOf(values[key]), required: schema.required?.includes(key) };
    const choices =
      field.type === 'boolean'
        ? [
            { value: 'true', label: 'Yes' },
            { value: 'false', label: 'No' },
          ]
        : field.enum?.map((value) => ({ value, label: words(value) }));
    if (choices) return <NativeSelect key={key} {...input} data={[{ value: '', label: 'Default' }, ...choices]} />;
    if (field.type === 'array') return <Textarea key={key} {...input} rows={2} placeholder="One on each line" />;
    if (field.type === 'object' || !field.type) return <Textarea key={key} {...input} rows={1} placeholder="JSON" />;
    return <TextInput key={key} {...input} placeholder={textOf(field.default)} maxLength={field.maxLength} />;
  });
}
