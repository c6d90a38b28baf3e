/** Stands for every name that was not in the bot's folder. Those are made without limit, and may name a customer. */
export const RUN_TIME = '@run-time';

export type ConnectionLabels = { connection: string; type: string };

/** Gives labels from a bounded set for any connection or exposure, by its full name. */
export type Labeller = (name: string) => ConnectionLabels;

export type ModelLabels = { provider: string; model: string };

/** Lets the first few distinct values through, and gives the rest one name. */
export function firstFew(most: number): (value: string) => string {
  const seen = new Set<string>();
  return (value) => (seen.has(value) || (seen.size < most && seen.add(value)) ? value : '@other');
}
