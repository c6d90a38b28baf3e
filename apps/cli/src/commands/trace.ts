import { type AdminOptions, operate } from '../hosting/operator.js';
import { printable, table } from '../table.js';

export async function trace(message: string, folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const way = await operator.call('GET /workspaces/:workspace/traces/:message', { params: { message } });
  const rows = way.steps.map(({ at, kind, state, ms, detail }) => [
    at ?? '',
    kind,
    state,
    ms === null ? '' : `${ms} ms`,
    detail,
  ]);
  const steps = table(['Time', 'Step', 'State', 'Took', 'Detail'], rows);
  operator.print(
    way,
    `Message ${way.id} on ${way.connection}\n\n${steps}\n\n${printable(way.reason ?? 'It was answered.')}`,
  );
}
