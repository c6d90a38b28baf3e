import { ActionIcon, Button, Menu, Text } from '@mantine/core';
import { IconDots, IconLayoutDashboard, IconLogout, IconPencil, IconPlus, IconTrash } from '@tabler/icons-react';
import type { UseQueryResult } from '@tanstack/react-query';
import { request } from '../shared/http.js';
import { page } from '../shared/page.js';
import { Loaded } from '../shared/states.js';
import { call, look, savedKey } from './api.js';
import { BrandMark } from './brand-mark.js';
import { IconButton } from './icon-button.js';
import classes from './shell.module.css';
import type { ConversationSummary, Visitor } from './types.js';

interface Props {
  visitor: Visitor;
  conversations: UseQueryResult<ConversationSummary[]>;
  currentId: string;
  onOpen: (id?: string) => void;
  onRename: (conversation: ConversationSummary) => void;
  onDelete: (conversation: ConversationSummary) => void;
}

export const titleOf = (conversation?: ConversationSummary) => conversation?.title ?? 'New conversation';

async function signOut(kind: Visitor['kind']) {
  if (kind === 'member' && !savedKey.get()) await request('/console/api/sign-out', { json: {} });
  await call('/session', { method: 'DELETE' });
  savedKey.forget();
  location.assign(page.base);
}

function Account({ visitor: { kind, name } }: { visitor: Visitor }) {
  if (kind === 'guest') return null;
  return (
    <div className={classes.account}>
      <span className={classes.initial} aria-hidden>
        {Array.from(name)[0]?.toUpperCase()}
      </span>
      <Text size="sm" fw={500} truncate flex={1}>
        {name}
      </Text>
      {kind === 'member' && (
        <ActionIcon
          component="a"
          href="/console"
          variant="subtle"
          color="gray"
          c="dimmed"
          aria-label="Console"
          title="Console"
        >
          <IconLayoutDashboard size={16} />
        </ActionIcon>
      )}
      <IconButton label="Sign out" onClick={() => void signOut(kind)}>
        <IconLogout size={16} />
      </IconButton>
    </div>
  );
}

export function Sidebar({ visitor, conversations, currentId, onOpen, onRename, onDelete }: Props) {
  const row = (each: ConversationSummary) => (
    <li key={each.conversationId} className={classes.row}>
      <button
        type="button"
        aria-current={each.conversationId === currentId}
        onClick={() => onOpen(each.conversationId)}
      >
        <span className={classes.rowTitle}>{titleOf(each)}</span>
        <span className={classes.count}>
          {each.messageCount} {each.messageCount === 1 ? 'message' : 'messages'}
        </span>
      </button>
      <Menu position="bottom-end" shadow="md" width={160} withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <IconButton label={`Options for ${titleOf(each)}`} className={classes.rowMenu}>
            <IconDots size={16} />
          </IconButton>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<IconPencil size={16} />} onClick={() => onRename(each)}>
            Rename
          </Menu.Item>
          <Menu.Item leftSection={<IconTrash size={16} />} c="red" onClick={() => onDelete(each)}>
            Delete
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </li>
  );

  return (
    <nav className={classes.sidebar} aria-label="Conversations">
      <div className={classes.brand}>
        <BrandMark size={32} />
        <div>
          <Text fw={600} lh={1.25} truncate>
            {look.title}
          </Text>
          {look.subtitle && (
            <Text size="xs" c="dimmed" truncate>
              {look.subtitle}
            </Text>
          )}
        </div>
      </div>
      <Button
        variant="default"
        mx="sm"
        flex="none"
        justify="start"
        fw={500}
        leftSection={<IconPlus size={16} />}
        onClick={() => onOpen()}
      >
        New conversation
      </Button>
      <div className={classes.list}>
        <Loaded query={conversations}>
          {(all) =>
            all.length > 0 ? (
              <ul>{all.map(row)}</ul>
            ) : (
              <Text size="sm" c="dimmed" p="xs">
                Your conversations will be here.
              </Text>
            )
          }
        </Loaded>
      </div>
      <Account visitor={visitor} />
    </nav>
  );
}
