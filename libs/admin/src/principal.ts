import { DEFAULT_WORKSPACE, type Role, type Sender, TERMINAL, type User } from '@gatehouse/core';
import type { AuditEntry, Bearer } from '@gatehouse/store';

/** Whoever runs the command. They can reach the database, and so act as the owner of any workspace. */
export interface Terminal {
  terminal: string;
  user?: undefined;
}

export type Principal = Bearer | Terminal;

export const roleOf = ({ user }: Principal): Role | null => (user ? user.role : 'owner');

/** Makes and deletes workspaces. Over the API that gives no view into one. */
export const isOperator = (principal: Principal): boolean =>
  !principal.user || (principal.workspace === DEFAULT_WORKSPACE && principal.user.role === 'owner');

export const keyOfUser = (id: string): string => `user:${id}`;

/** A member who writes here, and not on a platform. */
export const senderOf = (user: User): Sender => ({ id: keyOfUser(user.id), name: user.name, user });

export const actorOf = (principal: Principal): AuditEntry['actor'] =>
  principal.user
    ? { key: keyOfUser(principal.user.id), name: principal.user.name }
    : { key: TERMINAL, name: principal.terminal };
