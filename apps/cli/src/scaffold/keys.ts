import { Option } from 'commander';
import { z } from 'zod';
import { flagOf } from './flags.js';

/** A key of a config file, as a flag or a prompt needs to know it. */
export interface Key {
  name: string;
  /** Its JSON type, where it has only one. */
  type?: string;
  description: string;
  /** The value that typed text stands for. Text that stands for none stays text, for the schema to refuse. */
  read(text: string): unknown;
}

const WORDS: Record<string, boolean> = { yes: true, no: false };

export const readList = (text: string): string[] => text.split(',').flatMap((each) => each.trim() || []);

function readValue(schema: z.core.JSONSchema.JSONSchema, text: string): unknown {
  if (schema.type === 'string') return text;
  if (schema.type === 'array') return readList(text);
  if (schema.type === 'boolean' && Object.hasOwn(WORDS, text)) return WORDS[text];
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The keys that a user may choose: not `$schema`, nor the one that says what the entry is. */
export function keysOf(schema: z.ZodType): Key[] {
  const { properties = {} } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return Object.entries(properties).flatMap(([name, key]) => {
    if (typeof key !== 'object' || ['$schema', 'type', 'exposes'].includes(name)) return [];
    const usual = key.default !== undefined && key.type !== 'array' && `(default: ${JSON.stringify(key.default)})`;
    const words = [key.description, key.enum && `(${key.enum.join(', ')})`, usual].filter(Boolean);
    return {
      name,
      type: typeof key.type === 'string' ? key.type : undefined,
      description: words.join(' ') || `The value of "${name}"`,
      read: (text) => readValue(key, text),
    };
  });
}

const ARGUMENTS: Record<string, string> = {
  EnvVar: 'variable',
  File: 'path',
  Url: 'url',
  string: 'text',
  number: 'number',
  integer: 'number',
};

export function optionsFor(key: Key): Option[] {
  const flag = flagOf(key.name);
  if (key.type === 'boolean') {
    return [new Option(flag, key.description), new Option(flag.replace('--', '--no-'), `The opposite of ${flag}`)];
  }
  if (key.type === 'array') {
    const option = new Option(`${flag} <a,b>`, key.description);
    return [option.argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), ...readList(text)])];
  }
  const argument = ARGUMENTS[/(EnvVar|File|Url)$/.exec(key.name)?.[0] ?? key.type ?? ''] ?? 'json';
  return [new Option(`${flag} <${argument}>`, key.description).argParser((text) => key.read(text))];
}

/** The keys that flags gave. */
export function givenValues(keys: Key[], flags: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(keys.flatMap(({ name }) => (flags[name] === undefined ? [] : [[name, flags[name]]])));
}
