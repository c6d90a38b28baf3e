import { AreaChart } from '@mantine/charts';
import { Box, Group, SimpleGrid, Text } from '@mantine/core';
import { IconChartLine } from '@tabler/icons-react';
import { EmptyState } from '../../shared/states.js';
import type { OutputOf } from '../api/client.js';
import { duration } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import '@mantine/charts/styles.layer.css';

type Point = OutputOf<'GET /workspaces/:workspace/overview'>['points'][number];

interface ChartProps {
  title: string;
  points: Point[];
  series: { name: Exclude<keyof Point, 'at'>; label: string; color: string }[];
  format: (value: number) => string;
  empty: string;
}

function Chart({ title, points, series, format, empty }: ChartProps) {
  const spansDays = Date.parse(points.at(-1)?.at ?? '') - Date.parse(points[0]?.at ?? '') > 86_400_000;
  const tick = new Intl.DateTimeFormat(
    undefined,
    spansDays ? { month: 'short', day: 'numeric' } : { timeStyle: 'short' },
  );
  const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  const byLabel = new Map(points.map(({ at }) => [moment.format(new Date(at)), new Date(at)]));
  const legend = (
    <Group gap="sm">
      {series.map(({ label, color }) => (
        <Group key={label} gap={5}>
          <Box w={8} h={8} bg={color} bdrs={2} />
          <Text size="xs" c="dimmed">
            {label}
          </Text>
        </Group>
      ))}
    </Group>
  );
  return (
    <Panel title={title} actions={legend}>
      {points.some((point) => series.some(({ name }) => point[name])) ? (
        <AreaChart
          h={230}
          p="md"
          pl={0}
          data={points.map((point) => ({ ...point, at: moment.format(new Date(point.at)) }))}
          dataKey="at"
          series={series}
          curveType="monotone"
          withDots={points.filter((point) => series.some(({ name }) => point[name] !== null)).length < 10}
          dotProps={{ r: 2.5 }}
          strokeWidth={1.75}
          tickLine="none"
          gridColor="var(--line)"
          valueFormatter={format}
          xAxisProps={{
            interval: Math.ceil(points.length / 4) - 1,
            tickFormatter: (label: string) => tick.format(byLabel.get(label)),
          }}
          yAxisProps={{ allowDecimals: false }}
          areaChartProps={{ margin: { top: 8, right: 8 }, title: `${title} over time` }}
        />
      ) : (
        <EmptyState title={empty} icon={<IconChartLine size={22} />} />
      )}
    </Panel>
  );
}

export default function Charts({ points }: { points: Point[] }) {
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} spacing="lg">
      <Chart
        title="Backlog"
        points={points}
        series={[
          { name: 'received', label: 'Received', color: 'brand.5' },
          { name: 'backlog', label: 'Unfinished', color: 'orange.6' },
        ]}
        format={String}
        empty="No messages in this period"
      />
      <Chart
        title="Reply time"
        points={points}
        series={[
          { name: 'slowestReplyMs', label: 'Slowest', color: 'teal.6' },
          { name: 'meanReplyMs', label: 'Mean', color: 'brand.5' },
        ]}
        format={(ms) => (ms ? duration(ms) : '0')}
        empty="No replies in this period"
      />
    </SimpleGrid>
  );
}
