import { ActionIcon } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { IconCheck, IconCopy } from '@tabler/icons-react';

export function CopyButton({ text, label }: { text: string; label: string }) {
  const { copy, copied } = useClipboard();
  const name = copied ? 'Copied' : label;
  return (
    <ActionIcon variant="subtle" color="gray" c="dimmed" aria-label={name} title={name} onClick={() => copy(text)}>
      {copied ? <IconCheck size={16} /> : <IconCopy size={16} />}
    </ActionIcon>
  );
}
