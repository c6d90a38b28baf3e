import { Button, Group, Text, Textarea } from '@mantine/core';
import { IconShieldCheck } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { call } from './api.js';
import classes from './conversation.module.css';
import type { Decision, PendingAction } from './types.js';
import { reread } from './use-conversation.js';

const LABELS: Record<Decision, string> = {
  approve: 'Approve',
  approve_session: 'Allow in this conversation',
  approve_always: 'Always allow',
  edit: 'Edit',
  reject: 'Reject',
  cancel: 'End the turn',
};

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new Error('The arguments are not valid JSON.');
  }
}

function Arguments({ value }: { value: unknown }) {
  const entries = Object.entries(typeof value === 'object' && value ? value : { input: value });
  return entries.length === 0 ? null : (
    <dl>
      {entries.map(([name, each]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{typeof each === 'string' ? each : JSON.stringify(each, null, 2)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function ApprovalCard({ conversationId, action }: { conversationId: string; action: PendingAction }) {
  const { requestID, code, toolName, toolArgs, allowedDecisions, expiresAt } = action;
  const [edited, setEdited] = useState<string>();
  const decide = useMutation({
    mutationFn: async (decision: Decision) => {
      const editedData = decision === 'edit' ? { correctedArgs: parsed(edited ?? '') } : undefined;
      const response = await call('/api/resume', {
        json: { threadId: conversationId, requestID, code, decision, editedData },
      });
      // The rest of the turn is followed like any other.
      await response.body?.cancel();
    },
    onSettled: () => reread(conversationId),
  });
  const button = (decision: Decision, label: string, isMain: boolean, onClick = () => decide.mutate(decision)) => (
    <Button key={label} variant={isMain ? 'filled' : 'default'} disabled={decide.isPending} onClick={onClick}>
      {label}
    </Button>
  );
  const startEditing = () => setEdited(JSON.stringify(toolArgs, null, 2));

  return (
    <section className={classes.approval} aria-label={`Approval of ${toolName}`}>
      <Group gap="sm" wrap="nowrap">
        <span className={classes.shield} aria-hidden>
          <IconShieldCheck size={20} />
        </span>
        <div>
          <Text fw={600} lh={1.35}>
            Run {toolName}?
          </Text>
          <Text size="sm" c="dimmed">
            It needs your approval by{' '}
            {new Date(expiresAt).toLocaleString([], { weekday: 'short', hour: 'numeric', minute: '2-digit' })}.
          </Text>
        </div>
      </Group>
      {edited === undefined ? (
        <Arguments value={toolArgs} />
      ) : (
        <Textarea
          aria-label="Arguments"
          autosize
          autoFocus
          styles={{ input: { fontFamily: 'var(--chat-font-mono)' } }}
          value={edited}
          onChange={(event) => setEdited(event.currentTarget.value)}
        />
      )}
      {decide.error && (
        <p role="alert" className={classes.error}>
          {decide.error.message}
        </p>
      )}
      {decide.isSuccess ? (
        <Text size="sm" c="dimmed">
          Your vote is counted. It needs more.
        </Text>
      ) : (
        <Group gap="xs">
          {edited === undefined
            ? allowedDecisions.map((each) =>
                button(each, LABELS[each], each === 'approve', each === 'edit' ? startEditing : undefined),
              )
            : [
                button('edit', 'Run with these arguments', true),
                button('edit', 'Back', false, () => setEdited(undefined)),
              ]}
        </Group>
      )}
    </section>
  );
}
