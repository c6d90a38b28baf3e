import { FAILED_KINDS } from '@gatehouse/store';
import { type AdminOptions, operate } from '../hosting/operator.js';
import { table } from '../table.js';

const OF_EACH_KIND = 200;

export async function list(folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const pages = await Promise.all(
    FAILED_KINDS.map((kind) =>
      operator.call('GET /workspaces/:workspace/failed', { query: { kind, limit: OF_EACH_KIND } }),
    ),
  );
  const items = pages.flatMap((page) => page.items).sort((a, b) => b.failedAt.localeCompare(a.failedAt));
  const rows = items.map(({ id, kind, connection, failedAt, reason }) => [
    id,
    kind,
    connection ?? '',
    failedAt,
    reason,
  ]);
  const more = pages.some(({ next }) => next)
    ? `\nThese are the newest ${OF_EACH_KIND} of each kind. There are more.`
    : '';
  operator.print(
    items,
    (table(['Id', 'Kind', 'Connection', 'Failed', 'Reason'], rows) || 'Nothing has failed.') + more,
  );
}

export async function retry(id: string, folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  operator.print(
    await operator.call('POST /workspaces/:workspace/failed/:id/retry', { params: { id } }),
    'Queued again.',
  );
}

export async function drop(id: string, folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  operator.print(await operator.call('DELETE /workspaces/:workspace/failed/:id', { params: { id } }), 'Dropped.');
}
