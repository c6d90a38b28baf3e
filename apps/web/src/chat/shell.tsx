import { Drawer, Menu, Text } from '@mantine/core';
import { useMediaQuery } from '@mantine/hooks';
import { IconArrowsMinimize, IconDots, IconEraser, IconMenu2 } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { queryClient } from '../shared/mount.js';
import { get, look, post } from './api.js';
import { Conversation } from './conversation.js';
import { Dialog, type Prompt } from './dialog.js';
import { IconButton } from './icon-button.js';
import classes from './shell.module.css';
import { Sidebar, titleOf } from './sidebar.js';
import { ThemeToggle } from './theme-toggle.js';
import type { ConversationSummary, Info, Visitor } from './types.js';
import { reread } from './use-conversation.js';

// `randomUUID` exists only on HTTPS and loopback.
const newId = () => Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join('');

function placeInUrl() {
  const id = new URLSearchParams(location.search).get('c');
  return { id: id ?? newId(), isBegun: id !== null };
}

/** A conversation gets its address with its first message, so that a reload finds it. */
function usePlace() {
  const [place, setPlace] = useState(placeInUrl);
  useEffect(() => {
    const onMove = () => setPlace(placeInUrl());
    addEventListener('popstate', onMove);
    return () => removeEventListener('popstate', onMove);
  }, []);
  function open(id?: string) {
    history.pushState(null, '', id ? `?${new URLSearchParams({ c: id })}` : location.pathname);
    setPlace(placeInUrl());
  }
  return { ...place, open };
}

export function Shell({ visitor }: { visitor: Visitor }) {
  const { id, isBegun, open } = usePlace();
  const isNarrow = useMediaQuery('(width < 40rem)', false, { getInitialValueInEffect: false });
  const [showsList, setShowsList] = useState(false);
  const [prompt, setPrompt] = useState<Prompt>();
  const { data: info } = useQuery({ queryKey: ['info'], queryFn: () => get<Info>('info'), staleTime: Infinity });
  const conversations = useQuery({
    queryKey: ['conversations'],
    queryFn: async () => (await get<{ conversations: ConversationSummary[] }>('conversations')).conversations,
  });
  const change = (route: string, conversationId: string, more = {}) =>
    post(route, { conversationId, ...more }).then(() => reread(conversationId));

  const compact = useMutation({
    mutationFn: async (conversationId: string) => {
      const { compacted } = await post<{ compacted: boolean }>('compact', { conversationId });
      if (!compacted) throw new Error('This conversation is too short to compact.');
    },
    onSettled: (_answer, _error, conversationId) => reread(conversationId),
  });

  function ask(next: Prompt) {
    setShowsList(false);
    setPrompt(next);
  }

  const sidebar = (
    <Sidebar
      visitor={visitor}
      conversations={conversations}
      currentId={id}
      onOpen={(next) => {
        setShowsList(false);
        open(next);
      }}
      onRename={({ conversationId, title }) =>
        ask({
          title: 'Rename conversation',
          verb: 'Rename',
          field: { label: 'Title', value: title ?? '' },
          act: (value) => change('conversations/rename', conversationId, { title: value }),
        })
      }
      onDelete={(conversation) =>
        ask({
          title: 'Delete conversation?',
          verb: 'Delete',
          warning: `“${titleOf(conversation)}” and its messages will be deleted for good.`,
          act: async () => {
            const { conversationId } = conversation;
            await post('conversations/delete', { conversationId });
            if (conversationId === id) open();
            await queryClient.invalidateQueries({ queryKey: ['conversations'] });
          },
        })
      }
    />
  );
  const clear = () =>
    ask({
      title: 'Clear conversation?',
      verb: 'Clear',
      warning: 'Its messages will be deleted for good, and the agent will forget them.',
      act: () => change('clear', id),
    });
  const current = conversations.data?.find(({ conversationId }) => conversationId === id);
  const compacting = compact.variables === id ? compact : undefined;

  return (
    <div className={classes.shell}>
      {isNarrow ? (
        <Drawer.Root opened={showsList} onClose={() => setShowsList(false)} size={300}>
          <Drawer.Overlay backgroundOpacity={0.45} />
          <Drawer.Content aria-label="Conversations">{sidebar}</Drawer.Content>
        </Drawer.Root>
      ) : (
        sidebar
      )}
      <main className={classes.main}>
        <header className={classes.header}>
          {isNarrow && (
            <IconButton label="Show conversations" size="lg" ml={-8} onClick={() => setShowsList(true)}>
              <IconMenu2 size={20} />
            </IconButton>
          )}
          <Text component="h1" size="sm" fw={600} truncate>
            {current?.title ?? (isNarrow ? look.title : titleOf())}
          </Text>
          {info?.model && <span className={classes.model}>{info.model}</span>}
          <span className={classes.spacer} />
          <ThemeToggle />
          <Menu position="bottom-end" shadow="md" width={200} withInitialFocusPlaceholder={false}>
            <Menu.Target>
              <IconButton label="Conversation options" size="lg">
                <IconDots size={18} />
              </IconButton>
            </Menu.Target>
            <Menu.Dropdown>
              {info?.capabilities.compact && (
                <Menu.Item
                  leftSection={<IconArrowsMinimize size={16} />}
                  disabled={!isBegun || compact.isPending}
                  onClick={() => compact.mutate(id)}
                >
                  Compact
                </Menu.Item>
              )}
              <Menu.Item leftSection={<IconEraser size={16} />} disabled={!isBegun} onClick={clear}>
                Clear
              </Menu.Item>
            </Menu.Dropdown>
          </Menu>
        </header>
        <Conversation
          key={id}
          id={id}
          isBegun={isBegun}
          onBegun={() => open(id)}
          description={info?.description}
          compacting={compacting}
        />
      </main>
      {prompt && <Dialog prompt={prompt} onClose={() => setPrompt(undefined)} />}
    </div>
  );
}
