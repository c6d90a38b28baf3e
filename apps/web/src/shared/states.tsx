import { Button, Loader, Stack, Text, ThemeIcon } from '@mantine/core';
import { IconAlertTriangle, IconInbox } from '@tabler/icons-react';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

interface EmptyProps {
  title: string;
  icon?: ReactNode;
  /** What would fill the place, or how to fill it. */
  children?: ReactNode;
  action?: ReactNode;
}

export function EmptyState({ title, icon = <IconInbox size={22} />, children, action }: EmptyProps) {
  return (
    <Stack align="center" gap={6} px="md" py={48} ta="center">
      <ThemeIcon variant="default" c="dimmed" size={44} radius="xl" mb={6} aria-hidden>
        {icon}
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      {children && (
        <Text c="dimmed" size="sm" maw={420} mb={6}>
          {children}
        </Text>
      )}
      {action}
    </Stack>
  );
}

export function LoadingState({ label = 'Loading' }: { label?: string }) {
  return (
    <Stack align="center" py={48} role="status" aria-label={label}>
      <Loader size="sm" color="gray" />
    </Stack>
  );
}

export function ErrorState({ error, onRetry }: { error: Error; onRetry?: () => void }) {
  const retry = onRetry && (
    <Button variant="default" onClick={onRetry}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <EmptyState title="Something went wrong" icon={<IconAlertTriangle size={22} />} action={retry}>
        {error.message}
      </EmptyState>
    </div>
  );
}

/** Shows a query's data, or that it is loading, or why it failed. Data that is on show outlasts a failed refresh. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} onRetry={() => void query.refetch()} /> : <LoadingState />;
}
