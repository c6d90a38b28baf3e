import type { Role } from '@gatehouse/core';
import type { Database } from '../database.js';
import { addMember, type NewMember } from './members.js';
import { hashOfSecret, mintSecret } from './tokens.js';

const PREFIX = 'gthi_';

const open = () => ({ expiresAt: { gt: new Date() } });

export class Invitations {
  constructor(private readonly database: Database) {}

  async issue(
    invitation: Partial<NewMember> & { role: Role; workspaceId: string; invitedBy: string; expiresAt: Date },
  ) {
    const prisma = await this.database.prisma();
    const { secret, hash } = mintSecret(PREFIX);
    return { ...(await prisma.invitation.create({ data: { ...invitation, hash }, omit: { hash: true } })), secret };
  }

  async list(workspaceId: string) {
    const prisma = await this.database.prisma();
    const where = { workspaceId, ...open() };
    return prisma.invitation.findMany({ where, omit: { hash: true }, orderBy: { createdAt: 'asc' } });
  }

  /** Whether there was one. */
  async withdraw(workspaceId: string, id: string): Promise<boolean> {
    const prisma = await this.database.prisma();
    return (await prisma.invitation.deleteMany({ where: { workspaceId, id } })).count > 0;
  }

  /** Uses it up. It gives no `userId` when its address is a member's, since it must not make its holder that member. */
  async accept(secret: string, ownName?: string) {
    const prisma = await this.database.prisma();
    return prisma.$transaction(async (transaction) => {
      const where = { hash: hashOfSecret(secret), ...open() };
      const invitation = await transaction.invitation.findFirst({ where });
      if (!invitation || (await transaction.invitation.deleteMany({ where })).count === 0) return undefined;
      const { id, workspaceId, email, role } = invitation;
      const name = ownName ?? invitation.name ?? email ?? 'New member';
      return {
        id,
        workspaceId,
        userId: await addMember(transaction, workspaceId, { name, email, role: role as Role }),
      };
    });
  }
}
