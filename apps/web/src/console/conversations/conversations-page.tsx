import { Box, Group, NativeSelect, Stack, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { IconMessages } from '@tabler/icons-react';
import { useSearch } from 'wouter';
import { EmptyState } from '../../shared/states.js';
import { useConnections } from '../connect/types.js';
import { useIsAtLeast } from '../shell/session.js';
import { useSearchParam } from '../ui/search-param.js';
import classes from './conversations.module.css';
import { Recent } from './recent.js';
import { Hits, SearchBox } from './search.js';
import { Thread } from './thread.js';

export function ConversationsPage({ id }: { id: string }) {
  useDocumentTitle('Conversations · Gatehouse');
  const search = useSearch();
  const [words] = useSearchParam('q');
  const [connection, setConnection] = useSearchParam('connection');
  const names = useConnections().data?.items.map(({ name }) => name) ?? [];
  const maySearch = useIsAtLeast()('viewer');
  const linkTo = (conversation: string) => `/conversations/${conversation}${search && `?${search}`}`;

  return (
    <div className={classes.split} data-open={id || undefined}>
      <section className={classes.list} aria-label="Conversations">
        <Stack p="md" gap="sm">
          <Group justify="space-between" wrap="nowrap" mih={30}>
            <Title order={1} fz={18}>
              Conversations
            </Title>
            {names.length > 1 && !words && (
              <NativeSelect
                size="xs"
                aria-label="Connection"
                data={[{ value: '', label: 'Everywhere' }, ...names]}
                value={connection}
                onChange={({ target }) => setConnection(target.value)}
              />
            )}
          </Group>
          {maySearch && <SearchBox label="Search messages" />}
        </Stack>
        <Box className="scrolls ruled" flex={1}>
          {words && maySearch ? (
            <Hits words={words} linkOf={(hit) => linkTo(hit.conversation)} />
          ) : (
            <Recent connection={connection} open={id} linkOf={(each) => linkTo(each.id)} />
          )}
        </Box>
      </section>
      <section className={classes.thread} aria-label="Conversation">
        {id ? (
          <Thread key={id} id={id} />
        ) : (
          <Box my="auto">
            <EmptyState title="Pick a conversation" icon={<IconMessages size={22} />}>
              Its messages, answers and tool calls appear here as they happen.
            </EmptyState>
          </Box>
        )}
      </section>
    </div>
  );
}
