import { Anchor, Avatar, Group, Stack, Text } from '@mantine/core';
import { IconSparkles } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Markdown } from '../../shared/markdown.js';
import type { ItemOf } from '../api/client.js';
import { useIsAtLeast, useSession } from '../shell/session.js';
import { words } from '../ui/format.js';
import { Hint } from '../ui/layout.js';
import { Data, Initials, Note, Status, type Tone, When } from '../ui/marks.js';
import classes from './conversations.module.css';

type Message = ItemOf<'GET /workspaces/:workspace/conversations/:conversation/messages'>;
type Step = NonNullable<Message['turn']>['steps'][number];
type ToolCall = NonNullable<Extract<Step, { role: 'assistant' }>['toolCalls']>[number];

const TURN_STATES: Record<string, [Tone, string]> = {
  queued: ['idle', 'Queued'],
  running: ['busy', 'Working'],
  waiting: ['warn', 'Waits for approval'],
  failed: ['bad', 'Failed'],
  cancelled: ['idle', 'Stopped'],
};

const OUTCOMES: Record<string, string> = {
  said: 'Not for the agent',
  paused: 'For staff',
  outcome: 'Result of a request',
};

function Said({
  icon,
  name,
  marks,
  children,
}: {
  icon: ReactNode;
  name: string;
  marks: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className={classes.said}>
      {icon}
      <div>
        <Group gap="2px 8px" fz="xs" c="dimmed" mb={-4}>
          <Text size="sm" fw={600} c="var(--mantine-color-text)" className="plain">
            {name}
          </Text>
          {marks}
        </Group>
        {children}
      </div>
    </div>
  );
}

function Tool({ call, steps }: { call: ToolCall; steps: Step[] }) {
  const result = steps.find((step) => step.role === 'tool' && step.callId === call.id);
  const hasEnded = result?.role === 'tool' && !result.unsettled;
  return (
    <details className="fold">
      <summary>
        Called <code className="tag">{call.name}</code> {!hasEnded && <Status tone="idle">No result yet</Status>}
        {hasEnded && result.isError && <Status tone="bad">Failed</Status>}
      </summary>
      <Stack gap={4} p={10} pt={2}>
        <Hint>Arguments</Hint>
        <Data value={call.arguments} />
        {result && <Hint>Output</Hint>}
        {result && <Data value={result.text} />}
      </Stack>
    </details>
  );
}

function Answer({ message: { turn, deliveries, metadata, author } }: { message: Message }) {
  const { workspace } = useSession();
  const mayOpenApprovals = useIsAtLeast()('viewer');
  const steps = turn?.steps ?? [];
  // What a member writes here is first sent to the thread as a notice, which would only repeat it.
  const isMirrored = !metadata.chat && author.userId !== null;
  const notices = deliveries
    .filter(({ kind }) => kind === 'notice' || (kind === 'reply' && !turn))
    .slice(isMirrored ? 1 : 0);
  const undelivered = deliveries.filter(({ state }) => state === 'failed');
  if ((!turn || turn.state === 'merged') && notices.length + undelivered.length === 0) return null;

  const [tone, label] = TURN_STATES[turn?.state ?? ''] ?? [];
  const icon = (
    <Avatar size={32} radius={8} variant="filled" color="brand" aria-hidden>
      <IconSparkles size={17} />
    </Avatar>
  );
  const marks = (
    <>
      {turn?.finishedAt && <When time={turn.finishedAt} />}
      {tone && <Status tone={tone}>{label}</Status>}
    </>
  );
  return (
    <Said icon={icon} name={workspace.agentName} marks={marks}>
      {steps.map(
        (step, at) =>
          step.role === 'assistant' && (
            <Stack key={at} gap={6}>
              {step.text && <Markdown>{step.text}</Markdown>}
              {step.toolCalls?.map((call) => (
                <Tool key={call.id} call={call} steps={steps.slice(at)} />
              ))}
            </Stack>
          ),
      )}
      {notices.map(({ id, text }) => (
        <Markdown key={id}>{text}</Markdown>
      ))}
      {turn?.state === 'waiting' && mayOpenApprovals && (
        <Anchor component={Link} href="/approvals" size="sm">
          Open the approvals
        </Anchor>
      )}
      {turn?.failure && <Note tone="bad">{turn.failure}</Note>}
      {undelivered.map(({ id, error }) => (
        <Note key={id} tone="bad">
          Not delivered: {error}
        </Note>
      ))}
    </Said>
  );
}

/** One message, and all that came of it. */
export function Exchange({ message }: { message: Message }) {
  const { id, author, text, outcome, receivedAt } = message;
  const mayTrace = useIsAtLeast()('viewer');
  const name = author.name || author.id;
  const marks = (
    <>
      <When time={receivedAt} />
      {outcome !== 'accepted' && <Status tone="idle">{OUTCOMES[outcome] ?? words(outcome)}</Status>}
      {mayTrace && (
        <Anchor component={Link} href={`/trace/${id}`} inherit c="dimmed" ml="auto" py={4}>
          Trace
        </Anchor>
      )}
    </>
  );
  return (
    <Stack component="article" gap="md">
      <Said icon={<Initials name={name} />} name={name} marks={marks}>
        {text ? <div className="plain">{text}</div> : <Hint>No text was kept.</Hint>}
      </Said>
      <Answer message={message} />
    </Stack>
  );
}
