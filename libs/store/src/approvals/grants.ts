import { derivedId } from '@gatehouse/core';
import type { Database } from '../database.js';

/** Lets a person's turns run a tool unasked: in one thread, or with none named in all. */
export interface GrantScope {
  person: string;
  tool: string;
  threadId?: string;
}

export type NewGrant = GrantScope & { id: string; grantedBy: string };

export const grantIdOf = ({ person, tool, threadId = '' }: GrantScope): string =>
  derivedId('grant', person, tool, threadId);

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

  /** Whether there was one. */
  async revoke(id: string, workspaceId?: string): Promise<boolean> {
    const prisma = await this.database.prisma();
    return (await prisma.grant.deleteMany({ where: { id, workspaceId } })).count > 0;
  }
}
