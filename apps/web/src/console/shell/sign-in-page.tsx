import { Button, Divider, Stack, Text, TextInput, Title } from '@mantine/core';
import { useDocumentTitle, useWindowEvent } from '@mantine/hooks';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { requestJson } from '../../shared/http.js';
import { Loaded, LoadingState } from '../../shared/states.js';
import { API, type SignedIn, type SignInError, type SignInOptions } from '../api/client.js';
import { Form } from '../ui/dialogs.js';
import { Hint, Panel } from '../ui/layout.js';
import { Copyable, Failure, Note } from '../ui/marks.js';
import { Logo } from './logo.js';

const ERRORS = new Map<string | undefined, string>(
  Object.entries({
    unavailable: 'The identity provider cannot be reached. Try again in a moment.',
    failed: 'The sign-in did not complete. Try again.',
    not_member: 'You are in no group that has a role here. Ask an admin for an invitation.',
    too_many: 'There have been too many attempts. Wait a minute.',
  } satisfies Record<SignInError, string>),
);

type Arrival = Partial<Record<'token' | 'invitation' | 'next' | 'error', string>>;

const readArrival = (): Arrival =>
  Object.fromEntries([...new URLSearchParams(location.search), ...new URLSearchParams(location.hash.slice(1))]);

function Ways({ options: { oidc }, next }: { options: SignInOptions; next?: string }) {
  return (
    <>
      {oidc && (
        <>
          <Button component="a" href={`${API}/sign-in/oidc?next=${encodeURIComponent(next ?? '')}`}>
            Continue with single sign-on
          </Button>
          <Divider label="or" />
        </>
      )}
      <Text size="sm">Open the invitation that an admin sent you.</Text>
      <Stack gap={6}>
        <Hint>If you run this bot, this command prints a link that signs you in.</Hint>
        <Copyable text="gatehouse sign-in" label="Copy command" />
      </Stack>
    </>
  );
}

export function SignInPage() {
  useDocumentTitle('Sign in · Gatehouse');
  // A link that is opened on this very page changes only the fragment.
  useWindowEvent('hashchange', () => location.reload());
  const [{ token, invitation, next, error }] = useState(readArrival);
  const options = useQuery({ queryKey: ['sign-in'], queryFn: () => requestJson<SignInOptions>(`${API}/sign-in`) });
  const signIn = useMutation({
    mutationFn: (name?: string) =>
      requestJson<SignedIn>(`${API}/sign-in/${token ? 'link' : 'invitation'}`, {
        json: { secret: token ?? invitation, name, next },
      }),
    onSuccess: (answer) => location.replace(answer.next),
  });

  const { mutate } = signIn;
  useEffect(() => {
    if (!token) return;
    history.replaceState(null, '', location.pathname + location.search);
    mutate(undefined);
  }, [token, mutate]);

  function content() {
    if (signIn.isSuccess || (token && !signIn.error)) return <LoadingState label="Signing you in" />;
    if (invitation && !token) {
      return (
        <Form submit="Join" change={signIn} onSubmit={({ name }) => mutate(name)}>
          <TextInput
            name="name"
            label="Your name"
            description="As others will see it."
            autoComplete="name"
            required
            autoFocus
          />
        </Form>
      );
    }
    return (
      <>
        <Failure error={signIn.error} />
        {ERRORS.has(error) && (
          <Note tone="bad" role="alert">
            {ERRORS.get(error)}
          </Note>
        )}
        <Loaded query={options}>{(data) => <Ways options={data} next={next} />}</Loaded>
      </>
    );
  }

  return (
    <Stack component="main" maw={420} mx="auto" px="md" pt="16vh" pb="xl" gap="lg">
      <Stack align="center" gap={4} ta="center">
        <Logo size={44} />
        <Title order={1} fz={22} mt="sm">
          {invitation ? 'You are invited' : 'Sign in'}
        </Title>
        <Text c="dimmed" size="sm" mih={21}>
          {options.data && `to the console${invitation ? '' : ` of ${options.data.agentName}`}`}
        </Text>
      </Stack>
      <Panel padded>{content()}</Panel>
    </Stack>
  );
}
