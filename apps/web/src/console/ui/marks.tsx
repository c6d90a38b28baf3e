import { Anchor, Avatar, Group, Text } from '@mantine/core';
import { useInterval } from '@mantine/hooks';
import { IconAlertTriangle, IconCircleCheck, IconExternalLink, IconInfoCircle } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { CopyButton } from '../../shared/copy-button.js';
import { asText, fromNow, fullTime } from './format.js';

export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'idle';

export function Status({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <span className="status" data-tone={tone}>
      {children}
    </span>
  );
}

const NOTE_ICONS = {
  good: IconCircleCheck,
  warn: IconAlertTriangle,
  bad: IconAlertTriangle,
  busy: IconInfoCircle,
  idle: IconInfoCircle,
};

export function Note({ tone, role, children }: { tone: Tone; role?: 'alert' | 'status'; children: ReactNode }) {
  const Icon = NOTE_ICONS[tone];
  return (
    <div className="note" data-tone={tone} role={role}>
      <Icon size={16} aria-hidden />
      <Text component="div" fz={13} miw={0} className="plain">
        {children}
      </Text>
    </div>
  );
}

export function Failure({ error }: { error?: Error | null }) {
  return (
    error && (
      <Note tone="bad" role="alert">
        {error.message}
      </Note>
    )
  );
}

export function When({ time }: { time: string }) {
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), 20_000, { autoInvoke: true });
  return (
    <time dateTime={time} title={fullTime(time)}>
      {fromNow(time, now)}
    </time>
  );
}

const COLOURS = ['#4f46e5', '#0f766e', '#b45309', '#be185d', '#1d4ed8', '#7e22ce', '#3f6212', '#475569'];

/** Initials, on a colour that a name keeps. People are round, and platforms square. */
export function Initials({ name, square, size = 32 }: { name: string; square?: boolean; size?: number }) {
  const hash = Array.from(name).reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 9973, 0);
  const letters = (name.match(/(?<![\p{L}\p{N}])[\p{L}\p{N}]/gu) ?? ['?']).slice(0, square ? 1 : 2);
  return (
    <Avatar variant="filled" color={COLOURS[hash % COLOURS.length]} size={size} radius={square ? 8 : size} aria-hidden>
      {letters.join('').toUpperCase()}
    </Avatar>
  );
}

export function Data({ value }: { value: unknown }) {
  return (
    <pre className="data plain scrolls" tabIndex={0}>
      {asText(value)}
    </pre>
  );
}

export function Copyable({ text, label }: { text: string; label: string }) {
  return (
    <Group className="data" wrap="nowrap" justify="space-between" py={6}>
      <Text component="code" ff="monospace" fz={13} miw={0} className="plain">
        {text}
      </Text>
      <CopyButton text={text} label={label} />
    </Group>
  );
}

/** An address that a platform gave is a link only if it is on the web. */
export function Outside({ href, children }: { href: string; children: ReactNode }) {
  if (!/^https?:\/\//i.test(href)) return children;
  return (
    <Anchor href={href} target="_blank" rel="noopener noreferrer" inherit underline="always">
      {children} <IconExternalLink size="0.95em" style={{ verticalAlign: '-0.1em' }} aria-hidden />
    </Anchor>
  );
}
