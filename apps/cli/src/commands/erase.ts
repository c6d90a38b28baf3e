import { type AdminOptions, operate } from '../hosting/operator.js';
import { table } from '../table.js';

const LABELS: Record<string, string> = {
  setAside: 'set-aside events',
  notes: "channels' notes",
  tickets: "tickets' text",
  auditEntries: 'names in the audit trail',
};

export async function erase(
  person: string,
  folder: string,
  options: AdminOptions & { dryRun?: boolean },
): Promise<void> {
  await using operator = await operate(folder, options);
  const answer = await operator.call('POST /workspaces/:workspace/erasures', {
    body: { person, dryRun: options.dryRun },
  });
  const rows = Object.entries(answer.erased).flatMap(([what, count]) =>
    count > 0 ? [[LABELS[what] ?? what, String(count)]] : [],
  );
  operator.print(
    answer,
    table([answer.dryRun ? 'Would be erased' : 'Erased', 'Count'], rows) ||
      'Nothing is stored under that name. "gatehouse usage" shows how senders are named.',
  );
}
