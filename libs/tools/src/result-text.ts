import { isObject, type NewFile } from '@gatehouse/core';

const isFile = (value: unknown): value is NewFile =>
  isObject(value) && typeof value.stream === 'function' && typeof value.size === 'number';

function plainFormOf(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return value instanceof Error ? String(value) : value;
}

/** What the model reads of a tool's result. The tool has already run, so an odd value is no failure. */
export function resultText(result: unknown, attach?: (file: NewFile) => void): string {
  if (typeof result === 'string') return result;
  const files = new Set<NewFile>();
  const ancestors: { value: unknown; plain: unknown }[] = [];
  function replace(this: unknown, _key: string, value: unknown) {
    if (attach && isFile(value)) {
      if (!files.has(value)) attach(value);
      files.add(value);
      return { file: value.name ?? 'unnamed' };
    }
    const plain = plainFormOf(value);
    if (typeof plain !== 'object' || plain === null) return plain;
    while (ancestors.length > 0 && ancestors.at(-1)?.plain !== this) ancestors.pop();
    if (ancestors.some((ancestor) => ancestor.value === value)) return '[circular]';
    ancestors.push({ value, plain });
    return plain;
  }
  try {
    return JSON.stringify(result, replace) ?? 'The tool ran, and gave no result.';
  } catch {
    return 'The tool ran, but its result cannot be written as JSON.';
  }
}
