import { Button, Group } from '@mantine/core';
import { useApi, useChange } from '../api/hooks.js';
import { fullTime } from '../ui/format.js';
import { Hint } from '../ui/layout.js';

// A press in a chat, or time running out, changes it with no message to tell of that.
const LOOK_EVERY_MS = 15_000;

/** Null while the agent answers, and undefined until that is known. */
export function useHandoff(conversation: string) {
  const key = 'GET /workspaces/:workspace/conversations/:conversation/handoff';
  return useApi(key, { params: { conversation } }, { refetchInterval: LOOK_EVERY_MS }).data?.handoff;
}

export function HandoffButton({ conversation }: { conversation: string }) {
  const handoff = useHandoff(conversation);
  const pause = useChange('POST /workspaces/:workspace/conversations/:conversation/pause');
  const resume = useChange('POST /workspaces/:workspace/conversations/:conversation/resume');
  const change = handoff ? resume : pause;
  return (
    <Button
      variant="default"
      size="xs"
      flex="none"
      loading={change.isPending}
      onClick={() => change.mutate({ params: { conversation }, body: {} })}
    >
      {handoff ? 'Hand back' : 'Take over'}
    </Button>
  );
}

export function HandoffNote({ conversation }: { conversation: string }) {
  const handoff = useHandoff(conversation);
  if (!handoff) return null;
  const { takenBy, reason, resumesAt } = handoff;
  return (
    <Group role="status" mb="xs" style={{ overflowWrap: 'anywhere' }}>
      <Hint>
        {takenBy ? `${takenBy} has taken over` : 'A person has been asked for'}
        {reason && ` (${reason})`}. The agent is silent until {fullTime(resumesAt)}, or longer if you write.
      </Hint>
    </Group>
  );
}
