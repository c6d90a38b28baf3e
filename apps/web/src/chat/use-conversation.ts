import { useQuery } from '@tanstack/react-query';
import { useCallback, useState } from 'react';
import { queryClient } from '../shared/mount.js';
import { get } from './api.js';
import type { Answer, History } from './types.js';

const TURNS_A_PAGE = 100;
// The text comes by a stream. This brings the rest: tool results, and what others decide.
const REREAD_EVERY_MS = 2000;

export const NO_HISTORY: History = { messages: [], hasEarlier: false, awaitsOutcome: false, pendingActions: [] };

export const openAnswerIn = ({ messages }: History) =>
  messages.find(
    (each): each is Answer => each.role !== 'user' && ['queued', 'running', 'waiting'].includes(each.state),
  );

export async function reread(conversationId: string): Promise<void> {
  void queryClient.invalidateQueries({ queryKey: ['conversations'] });
  await queryClient.invalidateQueries({ queryKey: ['history', conversationId] });
}

/** What the server has of a conversation. It has nothing of one that is not begun. */
export function useHistory(conversationId: string, isBegun: boolean) {
  const [turns, setTurns] = useState(TURNS_A_PAGE);
  const query = useQuery({
    queryKey: ['history', conversationId, turns],
    queryFn: () => get<History>('history', { conversationId, turns: String(turns) }),
    enabled: isBegun,
    placeholderData: (shown) => shown ?? (isBegun ? undefined : NO_HISTORY),
    refetchInterval: ({ state: { data } }) =>
      data && (data.awaitsOutcome || openAnswerIn(data)) ? REREAD_EVERY_MS : false,
  });
  return { query, showEarlier: useCallback(() => setTurns((count) => count + TURNS_A_PAGE), []) };
}
