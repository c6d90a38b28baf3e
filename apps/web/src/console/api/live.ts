import { type Query, type QueryClient, useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { useSession } from '../shell/session.js';
import { API, calls, type Change, toSignIn } from './client.js';

// Events cause little more than half of the 120 calls a minute that a member has.
const MS_PER_CALL = 1000;
const BURST = 10;
const GATHER_MS = 100;
const RECONNECT_MS = 5000;

const ROUTES_OF: Record<Exclude<Change['kind'], 'ended'>, RegExp> = {
  ready: /./,
  conversation: /\/(conversations|messages|handoff|traces\/:message)$/,
  approvals: /\/approvals$/,
  failed: /\/(failed|overview)$/,
  connections: /\/connections$/,
  links: /\/(links|members|connections)$/,
  members: /\/(me|members|invitations)$/,
  tickets: /\/tickets/,
};

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

function concerns(change: Change, { queryKey }: Query): boolean {
  const [route, input] = queryKey as [string, { params?: { conversation?: string } }?];
  if (change.kind === 'ended' || !ROUTES_OF[change.kind].test(route)) return false;
  const own = input?.params?.conversation;
  return change.kind !== 'conversation' || !own || own === change.conversation;
}

/** Reads again what has changed: at once after a quiet time, and no faster than the limit allows in a busy one. */
function refresher(queries: QueryClient): (change: Change) => void {
  const waiting: Change[] = [];
  let allowance = BURST;
  let countedAt = Date.now();
  let isBusy = false;

  async function refresh() {
    isBusy = true;
    await pause(GATHER_MS);
    while (waiting.length > 0) {
      const [changes, before] = [waiting.splice(0), calls.made];
      const changed = { predicate: (query: Query) => changes.some((change) => concerns(change, query)) };
      // A first load that is under way would pass for the new reading, and a "show more" would be cancelled by it.
      const underWay = queries.getQueryCache().findAll({ ...changed, fetchStatus: 'fetching' });
      await Promise.allSettled(underWay.flatMap(({ promise }) => promise ?? []));
      await queries.invalidateQueries(changed);
      allowance = Math.min(BURST, allowance + (Date.now() - countedAt) / MS_PER_CALL) - (calls.made - before);
      countedAt = Date.now();
      if (allowance < 0) await pause(-allowance * MS_PER_CALL);
    }
    isBusy = false;
  }

  return (change) => {
    waiting.push(change);
    if (!isBusy) void refresh();
  };
}

/** Follows the workspace's events while the tab is in view. True while they cannot be had. */
export function useLive(): boolean {
  const { id } = useSession().workspace;
  const queries = useQueryClient();
  const [isCutOff, setCutOff] = useState(false);

  useEffect(() => {
    const refresh = refresher(queries);
    let source: EventSource | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;

    function close() {
      clearTimeout(timer);
      source?.close();
    }

    function follow() {
      close();
      // A browser has only six connections to a host, for all its tabs.
      if (document.hidden) return;
      source = new EventSource(`${API}/workspaces/${id}/events`);
      source.onmessage = ({ data }: MessageEvent<string>) => {
        const change = JSON.parse(data) as Change;
        setCutOff(false);
        if (change.kind === 'ended') toSignIn();
        else refresh(change);
      };
      source.onerror = () => {
        // A stream does not say why it was refused. If the session has ended, this finds out.
        if (source?.readyState === EventSource.CLOSED) refresh({ kind: 'members' });
        close();
        setCutOff(true);
        timer = setTimeout(follow, RECONNECT_MS);
      };
    }

    follow();
    document.addEventListener('visibilitychange', follow);
    return () => {
      document.removeEventListener('visibilitychange', follow);
      close();
    };
  }, [id, queries]);

  return isCutOff;
}
