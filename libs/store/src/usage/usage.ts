import type { Database } from '../database.js';
import { TODAY } from './budgets.js';

interface Spent {
  connection: string;
  turns: number;
  inputTokens: number;
  outputTokens: number;
}

const SUMS = `sum(turns)::float8 AS turns, sum(input_tokens) AS "inputTokens", sum(output_tokens) AS "outputTokens"`;
const IN_DAYS = `workspace_id = $1 AND day > ${TODAY} - $2::int`;

const BY_CONNECTION = `
  SELECT connection, ${SUMS}, sum(sends)::float8 AS sends FROM (
    SELECT connection, turns, input_tokens, output_tokens, 0 AS sends FROM daily_tokens WHERE ${IN_DAYS} AND is_total
    UNION ALL SELECT connection, 0, 0, 0, sends FROM daily_sends WHERE ${IN_DAYS}) days
  GROUP BY connection ORDER BY connection`;

const BY_SENDER = `
  SELECT connection, sender_id AS "senderId", (array_agg(sender_name ORDER BY day DESC))[1] AS name,
         (array_agg(user_id::text ORDER BY day DESC))[1] AS "userId", ${SUMS}
  FROM daily_tokens WHERE ${IN_DAYS} AND NOT is_total
  GROUP BY connection, sender_id ORDER BY sum(input_tokens + output_tokens) DESC, connection, sender_id LIMIT $3`;

/** What has been spent. */
export class Usage {
  constructor(private readonly database: Database) {}

  /** Today is the first of the days. Of people, those who spent most. */
  async of(workspace: string, { days, limit }: { days: number; limit: number }) {
    const prisma = await this.database.prisma();
    type Person = Spent & { senderId: string; name: string | null; userId: string | null };
    const [connections, people] = await Promise.all([
      prisma.$queryRawUnsafe<(Spent & { sends: number })[]>(BY_CONNECTION, workspace, days),
      prisma.$queryRawUnsafe<Person[]>(BY_SENDER, workspace, days, limit),
    ]);
    return { connections, people };
  }
}
