import { Stack } from '@mantine/core';
import { words } from '../ui/format.js';
import { Hint } from '../ui/layout.js';
import { Copyable, Note, Status, type Tone } from '../ui/marks.js';
import type { Verified } from './connection-form.js';
import type { Connection } from './types.js';

const TONES: Record<Connection['state'], Tone> = {
  connected: 'good',
  connecting: 'warn',
  disconnected: 'idle',
  error: 'bad',
};

export function ConnectionState({ state }: Pick<Connection, 'state'>) {
  return <Status tone={TONES[state]}>{words(state)}</Status>;
}

export const identityOf = ({ displayName, teamName, botName }: Connection): string =>
  [displayName, teamName, botName].filter(Boolean).join(' · ');

/** In the platform's own words. */
export function Troubles({ connection: { lastError, refused } }: { connection: Connection }) {
  return (
    <>
      {lastError && <Note tone="bad">{lastError}</Note>}
      {Object.entries(refused).map(([capability, reason]) => (
        <Note key={capability} tone="warn">
          The platform refuses “{capability}”: {reason}
        </Note>
      ))}
    </>
  );
}

export function Findings({ findings }: Pick<Verified, 'findings'>) {
  return findings
    .filter(({ level }) => level !== 'ok')
    .map(({ level, text, fix }) => (
      <Note key={text} tone={level === 'error' ? 'bad' : 'warn'}>
        {text} {fix}
      </Note>
    ));
}

export function WebhookAddress({ connection: { webhookUrl } }: { connection: Connection }) {
  if (!webhookUrl) return null;
  return (
    <Stack gap={4}>
      <Hint>Messages are to be posted to this address.</Hint>
      <Copyable text={new URL(webhookUrl, location.origin).href} label="Copy address" />
    </Stack>
  );
}
