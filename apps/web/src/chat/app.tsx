import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { HttpError } from '../shared/http.js';
import { queryClient } from '../shared/mount.js';
import { Loaded } from '../shared/states.js';
import { call } from './api.js';
import { Shell } from './shell.js';
import { SignIn } from './sign-in.js';
import type { Need, Visitor } from './types.js';

type Session = { visitor: Visitor } | { needs: Need };

export function App() {
  const session = useQuery({
    queryKey: ['session'],
    queryFn: async () => (await (await call('/session')).json()) as Session,
  });
  const { refetch } = session;

  // A session may end while the page is open.
  useEffect(
    () =>
      queryClient.getQueryCache().subscribe((event) => {
        const error: unknown = event.type === 'updated' && event.action.type === 'error' && event.action.error;
        if (error instanceof HttpError && error.status === 401) void refetch();
      }),
    [refetch],
  );

  return (
    <Loaded query={session}>
      {(found) => ('needs' in found ? <SignIn needs={found.needs} /> : <Shell visitor={found.visitor} />)}
    </Loaded>
  );
}
