import { Box, Button, Text } from '@mantine/core';
import { IconRoute } from '@tabler/icons-react';
import { Link } from 'wouter';
import { EmptyState, Loaded } from '../../shared/states.js';
import type { OutputOf } from '../api/client.js';
import { useApi } from '../api/hooks.js';
import { Hits, SearchBox } from '../conversations/search.js';
import { duration, fullTime, words } from '../ui/format.js';
import { Hint, Page, Panel } from '../ui/layout.js';
import { Note, Status, type Tone } from '../ui/marks.js';
import { useSearchParam } from '../ui/search-param.js';
import classes from './trace.module.css';

const TRACE = 'GET /workspaces/:workspace/traces/:message';
type Trace = OutputOf<typeof TRACE>;
type Step = Trace['steps'][number];

const TONES: Record<Trace['state'], Tone> = { answered: 'good', pending: 'busy', unanswered: 'warn', failed: 'bad' };
const STEP_TONES: Record<Step['state'], Tone> = { done: 'good', pending: 'busy', failed: 'bad' };
const NAMES_A_MESSAGE = /^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\w.-]+:[^\s/]\S*)$/i;

function spanOf(steps: Step[]) {
  const times = steps.flatMap(({ at, ms }) => (at ? [Date.parse(at), Date.parse(at) + (ms ?? 0)] : []));
  const start = Math.min(...times);
  return { start, length: Math.max(1, Math.max(...times) - start) };
}

function Steps({ steps }: Pick<Trace, 'steps'>) {
  const { start, length } = spanOf(steps);
  const share = (ms: number) => `${(100 * ms) / length}%`;
  return (
    <Panel title="Steps" about={`${duration(length)} in all, from ${fullTime(new Date(start).toISOString())}`}>
      <ol className={classes.steps}>
        {steps.map(({ kind, state, detail, at, ms }, place) => (
          <li key={place} className={classes.step} data-tone={STEP_TONES[state]}>
            <Box miw={0}>
              <Text size="sm" fw={500}>
                {words(kind)} {state !== 'done' && <Status tone={STEP_TONES[state]}>{words(state)}</Status>}
              </Text>
              {detail && <Hint>{detail}</Hint>}
            </Box>
            <div className={classes.track} aria-hidden>
              {at && <span style={{ left: share(Date.parse(at) - start), width: share(ms ?? 0) }} />}
            </div>
            <div className={classes.times} title={at ? fullTime(at) : undefined}>
              <Text size="sm">{ms !== null && duration(ms)}</Text>
              <Text size="xs" c="dimmed">
                {at && `at +${duration(Date.parse(at) - start)}`}
              </Text>
            </div>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

function Way({ message }: { message: string }) {
  return (
    <Loaded query={useApi(TRACE, { params: { message } })}>
      {({ conversation, connection, text, state, reason, steps }) => (
        <>
          <Panel
            title={`Message on ${connection}`}
            actions={<Status tone={TONES[state]}>{words(state)}</Status>}
            padded
          >
            <Text size="sm" className="plain" lineClamp={8}>
              {text || 'No text was kept.'}
            </Text>
            {reason && <Note tone={TONES[state]}>{reason}</Note>}
            <Button component={Link} href={`/conversations/${conversation}`} variant="default" size="xs" mr="auto">
              Open the conversation
            </Button>
          </Panel>
          <Steps steps={steps} />
        </>
      )}
    </Loaded>
  );
}

function Finder() {
  const [words] = useSearchParam('q');
  return (
    <>
      <SearchBox label="Words of a message, or its id" />
      {NAMES_A_MESSAGE.test(words) ? (
        <Way message={words} />
      ) : (
        <Panel>
          {words ? (
            <Hits words={words} linkOf={({ id }) => `/trace/${id}`} />
          ) : (
            <EmptyState title="Find a message to trace" icon={<IconRoute size={22} />}>
              Search above, or follow “Trace” beside any message of a conversation.
            </EmptyState>
          )}
        </Panel>
      )}
    </>
  );
}

export function TracePage({ id }: { id: string }) {
  return (
    <Page title="Trace" about="One message's way, and the reason if it got no answer.">
      {id ? <Way message={id} /> : <Finder />}
    </Page>
  );
}
