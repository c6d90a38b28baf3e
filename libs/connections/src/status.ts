import type { Coordination } from '@gatehouse/coordination';
import type { Store } from '@gatehouse/store';
import type { Connection } from './connection.js';
import { leaseGroupOf } from './connections.js';

export function connectionStateOf(
  { channel }: Connection,
  report: { state: string; sendError: string | null } | undefined,
  isHeld: boolean,
): string {
  // The last report of a holder that died says nothing of the present.
  const intake = channel.listen && !isHeld ? 'disconnected' : (report?.state ?? 'disconnected');
  return intake === 'connected' && report?.sendError ? 'error' : intake;
}

/** How each connection is doing, by its own reports and its lease. */
export async function statusOf(
  connections: Connection[],
  { store, coordination }: { store: Store; coordination: Coordination },
  workspace?: string,
) {
  const types = new Set(connections.filter(({ isLeased }) => isLeased).map(({ config }) => config.type));
  const [states, leases] = await Promise.all([
    store.connectionStates.list(workspace),
    Promise.all([...types].map((type) => coordination.leases.holders(leaseGroupOf(type)))),
  ]);
  const holders = new Map(leases.flatMap((held) => Object.entries(held)));
  return connections.map((connection) => {
    const row = states.find((each) => each.connection === connection.name);
    const holder = holders.get(connection.name) ?? null;
    return {
      connection,
      state: connectionStateOf(connection, row, holder !== null),
      holder,
      lastError: row?.lastError ?? row?.sendError ?? null,
      connectedAt: row?.connectedAt ?? null,
      lastEventAt: row?.lastEventAt ?? null,
      tasks: (holder ? (row?.tasks ?? []) : []) as string[],
      refused: (row?.refused ?? {}) as Record<string, string>,
    };
  });
}
