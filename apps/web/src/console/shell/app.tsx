import { Button } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Link, Redirect, Route, Switch } from 'wouter';
import { EmptyState, Loaded } from '../../shared/states.js';
import { call } from '../api/client.js';
import { type Session, SessionContext } from './session.js';
import { Shell } from './shell.js';
import { SignInPage } from './sign-in-page.js';

function Workspace({ session }: { session: Session }) {
  const { id } = session.workspace;
  const home = (
    <Button component={Link} href={`/${id}`} variant="default">
      Go to {id}
    </Button>
  );
  return (
    <SessionContext value={session}>
      <Switch>
        <Route path={`/${id}`} nest>
          <Shell />
        </Route>
        <Route path="/">
          <Redirect to={`/${id}`} replace />
        </Route>
        <Route>
          <main>
            <EmptyState title="This page is in another workspace" action={home}>
              You are signed in to {id}. To open this page, sign in with a link or an invitation from its workspace.
            </EmptyState>
          </main>
        </Route>
      </Switch>
    </SessionContext>
  );
}

function SignedIn() {
  const me = useQuery({ queryKey: ['GET /me'], queryFn: () => call('GET /me', {}), staleTime: 60_000 });
  return <Loaded query={me}>{(session) => <Workspace session={session as Session} />}</Loaded>;
}

export function App() {
  return (
    <Switch>
      <Route path="/sign-in" component={SignInPage} />
      <Route component={SignedIn} />
    </Switch>
  );
}
