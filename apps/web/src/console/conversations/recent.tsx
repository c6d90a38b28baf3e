import { Text } from '@mantine/core';
import { IconMessages } from '@tabler/icons-react';
import { EmptyState } from '../../shared/states.js';
import { usePages } from '../api/hooks.js';
import { Paged } from '../ui/layout.js';
import { ListItem } from './list-item.js';

interface Props {
  connection: string;
  open: string;
  linkOf: (conversation: { id: string }) => string;
}

export function Recent({ connection, open, linkOf }: Props) {
  const conversations = usePages('GET /workspaces/:workspace/conversations', { query: { connection } });
  const empty = (
    <EmptyState title="No conversations yet" icon={<IconMessages size={22} />}>
      Write to the agent on any connected platform, and it appears here.
    </EmptyState>
  );
  return (
    <Paged query={conversations} empty={empty}>
      {({ id, connection, title, last: { author, text, at } }) => (
        <ListItem
          key={id}
          to={linkOf({ id })}
          isOpen={id === open}
          name={author.name || author.id}
          connection={connection}
          at={at}
        >
          <Text inherit truncate>
            {title || 'No text was kept.'}
          </Text>
          {text !== title && (
            <Text inherit c="dimmed" truncate>
              {text}
            </Text>
          )}
        </ListItem>
      )}
    </Paged>
  );
}
