/** Lists go from the highest key down, so a page costs the same wherever it is, and new rows shift nothing. */
export interface Paging {
  after?: string;
  limit: number;
}

export interface Page<Row> {
  items: Row[];
  next: string | null;
}

export const below = ({ after }: Paging) => (after === undefined ? undefined : { lt: BigInt(after) });

/** @param rows up to one more than the limit, which shows that there is another page */
export function paged<Row>(rows: Row[], { limit }: Paging, keyOf: (row: Row) => bigint | number): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), next: last ? String(keyOf(last)) : null };
}
