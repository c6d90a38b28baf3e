import { codeOf, isAtLeast, type Role, type User } from '@gatehouse/core';
import type { Database } from '../database.js';
import type { Prisma } from '../generated/client.js';
import { USER } from './people.js';

export interface NewMember {
  name: string;
  email?: string | null;
  role: Role;
}

const LIST = {
  name: 'list-members',
  text: `SELECT ${USER} AS user FROM users u WHERE workspace_id = $1 ORDER BY created_at, id`,
};

const NOT_OWNER = { OR: [{ role: null }, { role: { not: 'owner' } }] };

const isDuplicate = (error: unknown): boolean => codeOf(error) === 'P2002';

/** Gives their id, or nothing when a member has that address. One who was removed comes back as the same person. */
export async function addMember({ user }: Prisma.TransactionClient, workspaceId: string, member: NewMember) {
  const [added] = await user.createManyAndReturn({ data: { ...member, workspaceId }, skipDuplicates: true });
  if (added || !member.email) return added?.id;
  const where = { workspaceId, email: member.email, role: null };
  return (await user.updateManyAndReturn({ where, data: { role: member.role } }))[0]?.id;
}

/** Who belongs to a workspace, and as what. */
export class Members {
  constructor(private readonly database: Database) {}

  async list(workspace: string): Promise<User[]> {
    return (await this.database.query<{ user: User }>(LIST, workspace)).map(({ user }) => user);
  }

  async hasEmail(workspaceId: string, email: string): Promise<boolean> {
    const prisma = await this.database.prisma();
    return (await prisma.user.count({ where: { workspaceId, email, role: { not: null } } })) > 0;
  }

  async add(workspaceId: string, member: NewMember): Promise<string | undefined> {
    return addMember(await this.database.prisma(), workspaceId, member);
  }

  /** A role of null removes them. */
  async change(workspaceId: string, id: string, data: Partial<Omit<NewMember, 'role'>> & { role?: Role | null }) {
    const prisma = await this.database.prisma();
    const { role } = data;
    try {
      return await prisma.$transaction(async ({ user, token, invitation, identity }) => {
        const { count } = await user.updateMany({
          where: { workspaceId, id, ...(role !== undefined && NOT_OWNER) },
          data,
        });
        if (role === undefined) return 'changed';
        if (count === 0) return 'isOwner';
        if (role === null) await token.deleteMany({ where: { userId: id } });
        // Or the groups that they once lost would bring them back after a removal.
        await identity.updateMany({ where: { userId: id, standing: 'lapsed' }, data: { standing: 'own' } });
        // Or they could let themselves back in.
        if (!isAtLeast(role, 'admin')) await invitation.deleteMany({ where: { workspaceId, invitedBy: `user:${id}` } });
        return 'changed';
      });
    } catch (error) {
      if (isDuplicate(error)) return 'addressTaken';
      throw error;
    }
  }

  /** False when the heir is no member, or `from` is no longer the owner. */
  async transfer(workspaceId: string, heir: string, from?: string): Promise<boolean> {
    const prisma = await this.database.prisma();
    return prisma.$transaction(async (transaction) => {
      const locked = await transaction.$queryRaw<{ id: string; role: string | null }[]>`
        SELECT id, role FROM users WHERE workspace_id = ${workspaceId} AND (role = 'owner' OR id = ${heir}::uuid)
        ORDER BY id FOR UPDATE`;
      const owner = locked.find(({ role }) => role === 'owner');
      if (!locked.some(({ id, role }) => id === heir && role) || (from && from !== owner?.id)) return false;
      if (owner) await transaction.user.update({ where: { id: owner.id }, data: { role: 'admin' } });
      await transaction.user.update({ where: { id: heir }, data: { role: 'owner' } });
      // A link signs in whoever is the owner when it is used.
      await transaction.signInLink.deleteMany({ where: { workspaceId } });
      return true;
    });
  }

  async links(workspaceId: string) {
    const prisma = await this.database.prisma();
    return prisma.link.findMany({ where: { workspaceId }, orderBy: { createdAt: 'asc' } });
  }

  /** Gives the link that there was. */
  async unlink(userId: string, realm: string) {
    const prisma = await this.database.prisma();
    const link = await prisma.link.findFirst({ where: { userId, realm } });
    await prisma.link.deleteMany({ where: { userId, realm } });
    return link;
  }
}
