function survivesJson(value: unknown): boolean {
  if (typeof value !== 'object' || value === null)
    return value == null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  const isPlain = [Array.prototype, Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);
  return isPlain && Object.values(value).every(survivesJson);
}

/**
 * The JSON that approvers see: the arguments as the tool gets them. Where a schema makes what JSON cannot hold, such as
 * a Set or a Date, it is the model's own arguments, from which the schema makes the same again.
 */
export const shownInputOf = (checked: unknown, written: string): string =>
  JSON.stringify(survivesJson(checked) ? (checked ?? {}) : JSON.parse(written));
