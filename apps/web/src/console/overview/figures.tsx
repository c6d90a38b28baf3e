import { SimpleGrid, Text } from '@mantine/core';
import { lazy, Suspense } from 'react';
import { Link } from 'wouter';
import { Loaded, LoadingState } from '../../shared/states.js';
import type { OutputOf } from '../api/client.js';
import { useApi } from '../api/hooks.js';
import { duration } from '../ui/format.js';
import { Hint } from '../ui/layout.js';

const OVERVIEW = 'GET /workspaces/:workspace/overview';
const REFRESH_MS = 15_000;

export const RANGES = [
  { value: '1h', label: 'Last hour' },
  { value: '24h', label: 'Last 24 hours' },
  { value: '7d', label: 'Last 7 days' },
  { value: '30d', label: 'Last 30 days' },
] as const;

// The library that draws them is as big as the rest of the console.
const Charts = lazy(() => import('./charts.js'));

function Figure({ label, value, detail, to }: { label: string; value: string | number; detail: string; to: string }) {
  return (
    <Link href={to} className="panel tile">
      <Hint>{label}</Hint>
      <Text fz={26} fw={600} lh={1.4} lts={-0.5}>
        {value.toLocaleString()}
      </Text>
      <Text size="xs" c="dimmed">
        {detail}
      </Text>
    </Link>
  );
}

function Totals({ now: { turns, deliveries, setAsideEvents }, points }: OutputOf<typeof OVERVIEW>) {
  const sum = (of: (point: (typeof points)[number]) => number) => points.reduce((total, point) => total + of(point), 0);
  const timed = sum(({ answered, meanReplyMs }) => (meanReplyMs === null ? 0 : answered));
  const slowest = Math.max(...points.map(({ slowestReplyMs }) => slowestReplyMs ?? 0));
  const failed = turns.failed + deliveries.failed + setAsideEvents;
  const failedKind = turns.failed || !failed ? 'turn' : deliveries.failed ? 'delivery' : 'event';
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }} spacing={{ base: 'sm', md: 'lg' }}>
      <Figure
        label="Messages"
        value={sum(({ received }) => received)}
        detail={`${sum(({ answered }) => answered).toLocaleString()} answered`}
        to="/conversations"
      />
      <Figure
        label="Mean reply time"
        value={timed ? duration(sum(({ answered, meanReplyMs }) => answered * (meanReplyMs ?? 0)) / timed) : '–'}
        detail={timed ? `The slowest took ${duration(slowest)}` : 'No replies yet'}
        to="/trace"
      />
      <Figure
        label="Backlog now"
        value={turns.queued + turns.running + deliveries.unsent}
        detail={`${turns.queued + turns.running} to answer, ${deliveries.unsent} to send`}
        to="/conversations"
      />
      <Figure
        label="Failed work"
        value={failed}
        detail={failed ? 'To retry or drop' : 'Nothing to do'}
        to={`/failed?kind=${failedKind}`}
      />
    </SimpleGrid>
  );
}

export function Figures({ range }: { range: (typeof RANGES)[number]['value'] }) {
  return (
    <Loaded query={useApi(OVERVIEW, { query: { range } }, { refetchInterval: REFRESH_MS })}>
      {(figures) => (
        <>
          <Totals {...figures} />
          <Suspense fallback={<LoadingState />}>
            <Charts points={figures.points} />
          </Suspense>
        </>
      )}
    </Loaded>
  );
}
