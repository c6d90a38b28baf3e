import type { Database } from '../database.js';
import { hashOfSecret, mintSecret } from './tokens.js';

const USE_LINK = {
  name: 'use-sign-in-link',
  text: 'DELETE FROM sign_in_links WHERE hash = $1 AND expires_at > now() RETURNING workspace_id AS workspace, name',
};

export interface ProviderIdentity {
  workspaceId: string;
  issuer: string;
  subject: string;
}

/** Whether a user's role is their own, comes from their groups, or has lapsed with those. */
export type Standing = 'own' | 'groups' | 'lapsed';

/** One-time links, and who users are at an OpenID provider. */
export class SignIns {
  constructor(private readonly database: Database) {}

  async issueLink(link: { workspaceId: string; name: string; expiresAt: Date }): Promise<string> {
    const { signInLink } = await this.database.prisma();
    const { secret, hash } = mintSecret('gthl_');
    await signInLink.deleteMany({ where: { expiresAt: { lt: new Date() } } });
    await signInLink.create({ data: { ...link, hash } });
    return secret;
  }

  /** Of those who try one link at once, one gets it. */
  async useLink(secret: string): Promise<{ workspace: string; name: string } | undefined> {
    return (await this.database.query<{ workspace: string; name: string }>(USE_LINK, hashOfSecret(secret)))[0];
  }

  async forgetExpiredSessions(userId: string): Promise<void> {
    const { token } = await this.database.prisma();
    await token.deleteMany({ where: { userId, kind: 'session', expiresAt: { lt: new Date() } } });
  }

  async identify(where: ProviderIdentity): Promise<{ userId: string; standing: Standing } | undefined> {
    const { identity } = await this.database.prisma();
    const found = await identity.findFirst({ where });
    return found ? { userId: found.userId, standing: found.standing as Standing } : undefined;
  }

  async userWithEmail(workspaceId: string, email: string): Promise<string | undefined> {
    const { user } = await this.database.prisma();
    return (await user.findFirst({ where: { workspaceId, email } }))?.id;
  }

  /** Does nothing for a user who is someone else at that provider, as when an address has changed hands. */
  async bind(who: ProviderIdentity, userId: string): Promise<void> {
    const { identity } = await this.database.prisma();
    await identity.createMany({ data: { ...who, userId, standing: 'own' }, skipDuplicates: true });
  }

  async setStanding(where: ProviderIdentity, standing: Standing): Promise<void> {
    const { identity } = await this.database.prisma();
    await identity.updateMany({ where, data: { standing } });
  }
}
