import { type Batcher, cleanText, toCleanJson, type User } from '@gatehouse/core';
import type { Database } from '../database.js';

/** Someone's account on a platform, as one workspace knows it. */
export interface Account {
  workspace: string;
  realm: string;
  senderId: string;
}

/** A `User`, from a row `u` of users. */
export const USER = `json_build_object('id', u.id, 'name', u.name, 'email', u.email, 'role', u.role,
  'accounts', ARRAY(SELECT realm || ':' || sender_id FROM links WHERE user_id = u.id))`;

const RESOLVE = {
  name: 'resolve-accounts',
  text: `
    SELECT json_agg((SELECT ${USER} FROM users u WHERE id = (
      SELECT user_id FROM links WHERE workspace_id = a.workspace AND realm = a.realm AND sender_id = a."senderId"))) AS users
    FROM json_to_recordset($1) AS a (workspace text, realm text, "senderId" text)`,
};

const BY_ID = { name: 'user-by-id', text: `SELECT ${USER} AS user FROM users u WHERE id = $1 AND workspace_id = $2` };

// Never in place of a link that either side has.
const LINK_BY_EMAIL = {
  name: 'link-by-email',
  text: `
    INSERT INTO links (workspace_id, realm, sender_id, user_id, label, method)
    SELECT workspace, realm, "senderId", u.id, label, 'email'
    FROM json_to_recordset($1) AS a (workspace text, realm text, "senderId" text, email text, label text)
    JOIN users u ON u.workspace_id = workspace AND u.email = lower(a.email) AND role IS NOT NULL
    ORDER BY u.id
    ON CONFLICT DO NOTHING RETURNING workspace_id AS workspace, realm, sender_id AS "senderId"`,
};

export class People {
  private readonly resolutions: Batcher<Account[], (User | null)[]>;

  constructor(private readonly database: Database) {
    this.resolutions = database.batcher(
      async (groups: Account[][]) => {
        const [row] = await database.query<{ users: (User | null)[] }>(RESOLVE, toCleanJson(groups.flat()));
        return groups.map((group) => row?.users.splice(0, group.length) ?? []);
      },
      (group) => group.length,
    );
  }

  /** Who each account is linked to, and their role at this moment. Nothing is cached. */
  async resolve(accounts: Account[]): Promise<(User | null)[]> {
    return accounts.length === 0 ? [] : this.resolutions.add(accounts);
  }

  async find(workspace: string, id: string): Promise<User | undefined> {
    return (await this.database.query<{ user: User }>(BY_ID, id, workspace))[0]?.user;
  }

  /** Links each account to the member who has its address, if there is one. Gives the accounts that it linked. */
  linkByEmail(accounts: (Account & { email: string; label: string })[]): Promise<Account[]> {
    return this.database.query<Account>(LINK_BY_EMAIL, toCleanJson(accounts));
  }

  /** Links are one to one, so this one takes the place of any that the account or the user has in the realm. */
  async linkByCode({ workspace: workspaceId, realm, senderId }: Account, userId: string, label: string): Promise<void> {
    const prisma = await this.database.prisma();
    await prisma.$transaction([
      prisma.link.deleteMany({ where: { workspaceId, realm, OR: [{ senderId }, { userId }] } }),
      prisma.link.createMany({
        data: { workspaceId, realm, senderId, userId, label: cleanText(label), method: 'code' },
        skipDuplicates: true,
      }),
    ]);
  }

  async ownerOf(workspaceId: string): Promise<User | undefined> {
    const statement = {
      name: 'owner',
      text: `SELECT ${USER} AS user FROM users u WHERE workspace_id = $1 AND role = 'owner'`,
    };
    return (await this.database.query<{ user: User }>(statement, workspaceId))[0]?.user;
  }

  /** The workspace's owner, who is made with this name if it has none. */
  async ensureOwner(workspaceId: string, name: string): Promise<User> {
    const prisma = await this.database.prisma();
    await prisma.user.createMany({ data: { workspaceId, name: cleanText(name), role: 'owner' }, skipDuplicates: true });
    return (await this.ownerOf(workspaceId)) as User;
  }
}
