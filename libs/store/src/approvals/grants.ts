import { derivedId } from '@gatehouse/core';
import type { Database } from '../database.js';

/** Lets a person's turns run a tool unasked: in one thread, or with none named in all. */
export interface GrantScope {
  person: string;
  tool: string;
  /** It is part of the grant's id, so a tool that has changed finds none. */
  toolVersion: string;
  threadId?: string;
}

export type NewGrant = GrantScope & { id: string; grantedBy: string };

export const grantIdOf = ({ person, tool, toolVersion, threadId = '' }: GrantScope): string =>
  derivedId('grant', person, tool, toolVersion, threadId);

export class Grants {
  constructor(private readonly database: Database) {}

  async anyOf(scopes: GrantScope[]): Promise<boolean> {
    if (scopes.length === 0) return false;
    const prisma = await this.database.prisma();
    return (await prisma.grant.count({ where: { id: { in: scopes.map(grantIdOf) } } })) > 0;
  }

  async list(workspaceId?: string) {
    const prisma = await this.database.prisma();
    return prisma.grant.findMany({
      where: { workspaceId },
      omit: { workspaceId: true },
      orderBy: { createdAt: 'asc' },
    });
  }

  /** Forgets those that were given for another version of a tool. */
  async revokeOutdated(tool: string, toolVersion: string): Promise<void> {
    const prisma = await this.database.prisma();
    const outdated = (await prisma.grant.findMany({ where: { tool } })).filter(
      ({ id, person, threadId }) => id !== grantIdOf({ person, tool, toolVersion, threadId: threadId ?? undefined }),
    );
    if (outdated.length > 0) await prisma.grant.deleteMany({ where: { id: { in: outdated.map(({ id }) => id) } } });
  }

  /** Whether there was one. */
  async revoke(id: string, workspaceId?: string): Promise<boolean> {
    const prisma = await this.database.prisma();
    return (await prisma.grant.deleteMany({ where: { id, workspaceId } })).count > 0;
  }
}
