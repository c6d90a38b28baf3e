import { notifications } from '@mantine/notifications';
import { useInfiniteQuery, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { useSession } from '../shell/session.js';
import { call, type Input, type ItemOf, type OutputOf, type RouteKey } from './client.js';

const FRESH_MS = 10_000;

export function useApi<Key extends RouteKey>(
  key: Key,
  input: Input<Key>,
  options: { enabled?: boolean; gcTime?: number; refetchInterval?: number; staleTime?: number | 'static' } = {},
) {
  const { workspace } = useSession();
  return useQuery({
    queryKey: [key, input],
    queryFn: () => call(key, input, workspace.id),
    staleTime: FRESH_MS,
    ...options,
  });
}

/** A list that comes in pages. Its data is the items of all the pages that have been asked for. */
export function usePages<Key extends RouteKey>(key: Key, input: Input<Key> & { query?: object }) {
  const { workspace } = useSession();
  return useInfiniteQuery({
    queryKey: [key, input, 'pages'],
    queryFn: async ({ pageParam: after }) =>
      (await call(key, { ...input, query: { ...input.query, after } }, workspace.id)) as {
        items: ItemOf<Key>[];
        next?: string | null;
      },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    staleTime: FRESH_MS,
  });
}

export function showFailure({ message }: Error): void {
  notifications.show({ message, color: 'red', autoClose: 10_000, withCloseButton: false });
}

interface ChangeOptions<Answer> {
  /** Shown briefly when it has worked. */
  done?: string;
  onDone?: (answer: Answer) => void;
  /** The caller shows a failure itself, beside its form. */
  showsError?: boolean;
}

/** Calls a route that changes something, then reads again whatever is on show. */
export function useChange<Key extends RouteKey>(
  key: Key,
  { done, onDone, showsError }: ChangeOptions<OutputOf<Key>> = {},
) {
  const { workspace } = useSession();
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (input: Input<Key>) => call(key, input, workspace.id),
    // Input and answer may hold a secret.
    gcTime: 0,
    onSuccess(answer) {
      if (done) notifications.show({ message: done, color: 'teal', withCloseButton: false, role: 'status' });
      onDone?.(answer);
    },
    onError: showsError ? undefined : showFailure,
    onSettled: () => void queries.invalidateQueries(),
  });
}
