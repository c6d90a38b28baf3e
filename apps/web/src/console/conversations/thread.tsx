import { ActionIcon, Box, Stack, Title } from '@mantine/core';
import { IconArrowLeft } from '@tabler/icons-react';
import { Link, useSearch } from 'wouter';
import { ErrorState, Loaded, LoadingState } from '../../shared/states.js';
import { useApi, usePages } from '../api/hooks.js';
import { useIsAtLeast } from '../shell/session.js';
import { NewTicket } from '../tickets/parts.js';
import { Hint, More } from '../ui/layout.js';
import { Composer } from './composer.js';
import classes from './conversations.module.css';
import { Exchange } from './exchange.js';
import { HandoffButton, HandoffNote } from './handoff.js';

function Transcript({ conversation }: { conversation: string }) {
  const messages = usePages('GET /workspaces/:workspace/conversations/:conversation/messages', {
    params: { conversation },
  });
  const { data, error } = messages;
  return (
    <div className={`scrolls ${classes.transcript}`} role="log" aria-label="Transcript" tabIndex={0}>
      <Stack gap="lg" p={{ base: 'md', sm: 'lg' }} mb="auto" w="100%" maw={860} mx="auto">
        {!data && (error ? <ErrorState error={error} onRetry={() => void messages.refetch()} /> : <LoadingState />)}
        <More query={messages} label="Show earlier messages" />
        {data?.toReversed().map((message) => (
          <Exchange key={message.id} message={message} />
        ))}
      </Stack>
    </div>
  );
}

export function Thread({ id }: { id: string }) {
  const query = useApi('GET /workspaces/:workspace/conversations/:conversation', { params: { conversation: id } });
  const mayWrite = useIsAtLeast()('member');
  const search = useSearch();
  return (
    <Loaded query={query}>
      {({ title, connection, isGroup, writable }) => (
        <>
          <div className="panel-head">
            <ActionIcon
              component={Link}
              href={`/conversations${search && `?${search}`}`}
              className={classes.back}
              variant="subtle"
              color="gray"
              aria-label="All conversations"
            >
              <IconArrowLeft size={18} />
            </ActionIcon>
            <Box flex={1} miw={0}>
              <Title order={2} fz={15} lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
                {title || 'Conversation'}
              </Title>
              <Hint>
                {connection} · {isGroup ? 'group' : 'direct'}
              </Hint>
            </Box>
            {mayWrite && writable && <HandoffButton conversation={id} />}
            {mayWrite && <NewTicket conversation={id} variant="default" size="xs" flex="none" />}
          </div>
          <Transcript conversation={id} />
          <Box className="ruled" p="md">
            <HandoffNote conversation={id} />
            {mayWrite && writable ? (
              <Composer conversation={id} connection={connection} />
            ) : (
              <Hint>
                {mayWrite
                  ? 'This conversation has no thread on a connected platform to write to.'
                  : 'Your role can read this conversation, but not write in it.'}
              </Hint>
            )}
          </Box>
        </>
      )}
    </Loaded>
  );
}
