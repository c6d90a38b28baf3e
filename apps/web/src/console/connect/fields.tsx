import { Stack, Textarea, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { type Entered, faultAt } from './schema-fields.js';
import { Linked } from './steps.js';
import { type ChannelType, useConnections } from './types.js';

interface CredentialProps {
  field: ChannelType['credentials'][number];
  isStored?: boolean;
  error: Error | null;
}

export function CredentialInput({ field, isStored, error }: CredentialProps) {
  const { id, label, hint, secret, required, expectedPrefix = '', prefixError } = field;
  const [isAmiss, setAmiss] = useState(false);
  // An input drops line breaks, and a private key is nothing without them.
  const [lines, setLines] = useState<string>();
  const name = `credentials.${id}`;
  const common = {
    name,
    label,
    description: <Linked text={hint} />,
    spellCheck: false,
    required: required && !isStored,
    error: isAmiss ? (prefixError ?? `This must start with ${expectedPrefix}.`) : faultAt(error, name),
  };
  if (lines) return <Textarea {...common} defaultValue={lines} classNames={{ input: 'masked' }} autoFocus />;
  return (
    <TextInput
      {...common}
      type={secret ? 'password' : 'text'}
      autoComplete={secret ? 'new-password' : 'off'}
      placeholder={isStored ? 'Stored. Leave empty to keep it' : expectedPrefix && `${expectedPrefix}…`}
      onPaste={(event) => {
        const pasted = event.clipboardData.getData('text').trim();
        if (!pasted.includes('\n')) return;
        event.preventDefault();
        setLines(pasted);
      }}
      onChange={({ target: { value } }) =>
        setAmiss(!expectedPrefix.startsWith(value.trim().slice(0, expectedPrefix.length)))
      }
    />
  );
}

export const credentialsOf = ({ credentials }: ChannelType, entered: Entered) =>
  Object.fromEntries(credentials.map(({ id }) => [id, entered[`credentials.${id}`] ?? '']));

export function NameInput({ type }: { type: string }) {
  const taken = useConnections().data?.items.map(({ name }) => name) ?? [];
  let free = type;
  for (let count = 2; taken.includes(free); count++) free = `${type}-${count}`;
  // Fixed at first sight: a failed try may itself take the name, and the next try must use it again.
  const [name] = useState(free);
  return (
    <TextInput
      name="name"
      label="Connection name"
      description="Shown in lists and logs."
      defaultValue={name}
      required
    />
  );
}

export function Advanced({ hasFault, children }: { hasFault: boolean; children: ReactNode }) {
  return (
    <details className="fold" open={hasFault || undefined}>
      <summary>Advanced settings</summary>
      <Stack p="md" pt="xs">
        {children}
      </Stack>
    </details>
  );
}
