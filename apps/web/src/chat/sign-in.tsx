import { Anchor, Button, Stack, Text, TextInput, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { requestJson } from '../shared/http.js';
import { queryClient } from '../shared/mount.js';
import { page } from '../shared/page.js';
import { call, look, savedKey } from './api.js';
import { BrandMark } from './brand-mark.js';
import classes from './shell.module.css';
import type { Need } from './types.js';

const HINTS: Record<Need, string> = {
  key: 'Enter the key that you were given. This browser will remember it.',
  password: 'Sign in to see your conversations.',
  member: 'This chat is for members. Open the link that Gatehouse printed when it started, or enter a token.',
};

async function tryKey(key: string, needs: Need): Promise<void> {
  const isSendable = /^[ -~]+$/.test(key);
  const found =
    isSendable && (await requestJson<{ needs?: Need }>(`${page.base}/session`, { headers: { 'x-api-key': key } }));
  if (!found || found.needs === needs) throw new Error('That was not accepted. Check it, and try again.');
  savedKey.set(key);
}

export function SignIn({ needs }: { needs: Need }) {
  const [usesToken, setUsesToken] = useState(false);
  const asksPassword = needs === 'password' && !usesToken;
  const signIn = useMutation({
    mutationFn: async ({ key, ...json }: Record<string, string>) => {
      await (key === undefined ? call('/session', { json }) : tryKey(key.trim(), needs));
      await queryClient.resetQueries();
    },
  });
  const secret = { type: 'password', size: 'md', required: true, withAsterisk: false, error: signIn.error?.message };

  return (
    <main className={classes.signIn}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
        }}
      >
        <Stack align="center" gap="xs" mb="xl" ta="center">
          <BrandMark size={48} />
          <Title order={1} size="h3" mt={4}>
            {look.title}
          </Title>
          <Text c="dimmed" size="sm">
            {HINTS[needs]}
          </Text>
        </Stack>
        <Stack key={String(asksPassword)}>
          {asksPassword ? (
            <>
              <TextInput
                label="Username"
                name="username"
                autoComplete="username"
                autoCapitalize="none"
                size="md"
                required
                withAsterisk={false}
                autoFocus
              />
              <TextInput
                label="Password"
                name="password"
                autoComplete="current-password"
                {...secret}
                errorProps={{ role: 'alert' }}
              />
            </>
          ) : (
            <TextInput
              label={needs === 'key' ? 'Key' : 'Token'}
              name="key"
              autoComplete="off"
              autoFocus
              {...secret}
              errorProps={{ role: 'alert' }}
            />
          )}
          <Button type="submit" size="md" mt={4} loading={signIn.isPending}>
            Sign in
          </Button>
          {needs === 'member' && (
            <Anchor href={`/console/sign-in#${new URLSearchParams({ next: page.base })}`} size="sm" ta="center">
              Sign in to the console
            </Anchor>
          )}
          {needs === 'password' && (
            <Anchor component="button" type="button" size="sm" onClick={() => setUsesToken(!usesToken)}>
              {usesToken ? 'Use a password' : 'Use a workspace token'}
            </Anchor>
          )}
        </Stack>
      </form>
    </main>
  );
}
