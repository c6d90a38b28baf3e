import { Anchor, Box, Button, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { IconArrowLeft } from '@tabler/icons-react';
import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { ErrorState, LoadingState } from '../../shared/states.js';

interface PageProps {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  back?: { to: string; label: string };
  children: ReactNode;
}

export function Page({ title, about, actions, back, children }: PageProps) {
  useDocumentTitle(`${title} · Gatehouse`);
  return (
    <Stack maw={1120} mx="auto" gap="lg" px={{ base: 'md', sm: 32 }} py={{ base: 'lg', sm: 32 }}>
      <Group justify="space-between" align="flex-end">
        <Box flex="1 1 260px" miw={0}>
          {back && (
            <Anchor component={Link} href={back.to} c="dimmed" size="sm" display="inline-flex" mb={8}>
              <Group gap={4} component="span">
                <IconArrowLeft size={14} aria-hidden /> {back.label}
              </Group>
            </Anchor>
          )}
          <Title order={1} fz={22} lts={-0.3} className="plain">
            {title}
          </Title>
          {about && (
            <Text c="dimmed" size="sm" mt={2}>
              {about}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

interface PanelProps {
  title?: string;
  about?: string;
  actions?: ReactNode;
  padded?: boolean;
  children: ReactNode;
}

export function Panel({ title, about, actions, padded, children }: PanelProps) {
  return (
    <section className="panel" aria-label={title}>
      {title && (
        <div className="panel-head">
          <Box miw={0}>
            <Title order={2} fz={14}>
              {title}
            </Title>
            {about && <Hint>{about}</Hint>}
          </Box>
          {actions && <Box flex="none">{actions}</Box>}
        </div>
      )}
      {padded ? <Stack p={{ base: 14, sm: 20 }}>{children}</Stack> : children}
    </section>
  );
}

export function Hint({ children }: { children: ReactNode }) {
  return (
    <Text c="dimmed" fz={13} className="plain">
      {children}
    </Text>
  );
}

interface RowProps {
  icon?: ReactNode;
  title: ReactNode;
  detail?: ReactNode;
  /** Makes the whole row a link. */
  to?: string;
  children?: ReactNode;
}

/** One item of a list. On a narrow screen, what follows its title moves below it. */
export function Row({ icon, title, detail, to, children }: RowProps) {
  const content = (
    <>
      <Group flex="1 1 170px" miw={0} gap="sm" wrap="nowrap">
        {icon}
        <Box miw={0}>
          <Text size="sm" fw={500} className="plain">
            {title}
          </Text>
          {detail && <Hint>{detail}</Hint>}
        </Box>
      </Group>
      {children && <Group gap="sm">{children}</Group>}
    </>
  );
  return to ? (
    <Link href={to} className="row">
      {content}
    </Link>
  ) : (
    <div className="row">{content}</div>
  );
}

export function Fact({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Box component="dl" m={0} miw={0}>
      <Text component="dt" c="dimmed" size="xs">
        {label}
      </Text>
      <Text component="dd" size="sm" className="plain">
        {children}
      </Text>
    </Box>
  );
}

export function More({ query, label = 'Show more' }: { query: UseInfiniteQueryResult; label?: string }) {
  if (!query.hasNextPage) return null;
  return (
    <Group justify="center" p="sm">
      <Button variant="default" size="xs" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {query.isFetchNextPageError ? 'That failed. Try again' : label}
      </Button>
    </Group>
  );
}

interface PagedProps<Item> {
  query: UseInfiniteQueryResult<Item[]>;
  empty: ReactNode;
  children: (item: Item) => ReactNode;
}

export function Paged<Item>({ query, empty, children }: PagedProps<Item>) {
  if (!query.data)
    return query.error ? <ErrorState error={query.error} onRetry={() => void query.refetch()} /> : <LoadingState />;
  if (query.data.length === 0) return empty;
  return (
    <>
      {query.data.map(children)}
      <More query={query} />
    </>
  );
}
