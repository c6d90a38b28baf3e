import { createContext, use } from 'react';
import type { OutputOf } from '../api/client.js';

type Me = OutputOf<'GET /me'>;
export type User = NonNullable<Me['user']>;
export type Role = NonNullable<User['role']>;
export type Session = Me & { user: User };

/** From the least to the most. */
export const ROLES: Record<Role, string> = {
  guest: 'Reads conversations and tickets',
  viewer: 'Reads and searches, but changes nothing',
  member: 'Talks to the agent, replies and files tickets',
  admin: 'Manages connections, people and failed work',
  owner: 'May do everything',
};

export const SessionContext = createContext<Session | undefined>(undefined);

export const useSession = (): Session => use(SessionContext)!;

/** Only decides what is offered. The server decides what is allowed. */
export function useIsAtLeast(): (least: Role) => boolean {
  const { role } = useSession().user;
  const order = Object.keys(ROLES);
  return (least) => !!role && order.indexOf(role) >= order.indexOf(least);
}
