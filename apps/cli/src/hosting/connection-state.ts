import type { Connection } from '@gatehouse/connections';

export function connectionStateOf(
  { channel }: Connection,
  report: { state: string; sendError: string | null } | undefined,
  isHeld: boolean,
): string {
  // The last report of a holder that died says nothing of the present.
  const intake = channel.listen && !isHeld ? 'disconnected' : (report?.state ?? 'disconnected');
  return intake === 'connected' && report?.sendError ? 'error' : intake;
}
