import { type AdminOptions, operate } from '../hosting/operator.js';
import { table } from '../table.js';

interface Spent {
  turns: number;
  inputTokens: number;
  outputTokens: number;
}

const SPENT = ['Turns', 'Tokens in', 'Tokens out'];
const figures = (...numbers: (number | undefined)[]) => numbers.map((each) => each?.toLocaleString('en') ?? 'none');
const spent = ({ turns, inputTokens, outputTokens }: Spent) => figures(turns, inputTokens, outputTokens);

export async function usage(
  folder: string,
  { days, limit, ...options }: AdminOptions & { days?: string; limit?: string },
): Promise<void> {
  await using operator = await operate(folder, options);
  const answer = await operator.call('GET /workspaces/:workspace/usage', { query: { days, limit } });
  const tables = [
    table(
      ['Connection', ...SPENT, 'Sends', 'Token limit a day', 'Send limit a day'],
      answer.connections.map((each) => [
        each.connection,
        ...spent(each),
        ...figures(each.sends, each.quota.tokensPerDay, each.quota.sendsPerDay),
      ]),
    ),
    table(
      ['Person', 'Name', ...SPENT],
      answer.people.map((each) => [`${each.connection}:${each.senderId}`, each.name ?? '', ...spent(each)]),
    ),
  ];
  operator.print(answer, tables.filter(Boolean).join('\n\n') || 'Nothing has been spent.');
}
