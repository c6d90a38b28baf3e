import { Button, Checkbox, Group, Stack, Textarea } from '@mantine/core';
import { IconSend } from '@tabler/icons-react';
import { useState } from 'react';
import { useChange } from '../api/hooks.js';
import { Failure } from '../ui/marks.js';
import { useHandoff } from './handoff.js';

// randomUUID is missing from a page that is served over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

export function Composer({ conversation, connection }: { conversation: string; connection: string }) {
  // The key lasts as long as the text, so sending again after a lost answer does not post twice.
  const [draft, setDraft] = useState({ text: '', idempotencyKey: '' });
  const [toAgent, setToAgent] = useState(true);
  const isPaused = Boolean(useHandoff(conversation));
  const write = useChange('POST /workspaces/:workspace/conversations/:conversation/messages', { showsError: true });

  function send() {
    if (!draft.text.trim() || write.isPending) return;
    write.mutate(
      { params: { conversation }, body: { ...draft, toAgent: toAgent && !isPaused } },
      { onSuccess: () => setDraft((now) => (now === draft ? { text: '', idempotencyKey: '' } : now)) },
    );
  }

  return (
    <Stack gap="xs">
      <Failure error={write.error} />
      <Textarea
        aria-label="Message"
        placeholder={`Write into this thread on ${connection}, under your name`}
        rows={2}
        value={draft.text}
        onChange={({ target }) => setDraft({ text: target.value, idempotencyKey: newKey() })}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          send();
        }}
      />
      <Group justify="space-between">
        <Checkbox
          size="xs"
          label="The agent answers it"
          checked={toAgent && !isPaused}
          disabled={isPaused}
          onChange={({ target }) => setToAgent(target.checked)}
        />
        <Button size="xs" rightSection={<IconSend size={14} />} loading={write.isPending} onClick={send}>
          Send
        </Button>
      </Group>
    </Stack>
  );
}
