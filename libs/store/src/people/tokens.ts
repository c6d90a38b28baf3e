import { hash, randomBytes } from 'node:crypto';
import type { User } from '@gatehouse/core';
import type { Database } from '../database.js';
import { USER } from './people.js';

const PREFIX = 'gth_';

export type TokenKind = 'api' | 'session';

export interface Bearer {
  workspace: string;
  tokenId: string;
  kind: TokenKind;
  expiresAt: Date | null;
  user: User;
}

/** A secret that is shown once, and the hash that is kept. It is random enough for a fast hash. */
export function mintSecret(prefix: string): { secret: string; hash: string } {
  const secret = prefix + randomBytes(32).toString('base64url');
  return { secret, hash: hashOfSecret(secret) };
}

export const hashOfSecret = (secret: string): string => hash('sha256', secret);

const AUTHENTICATE = {
  name: 'authenticate',
  text: `
    SELECT workspace_id AS workspace, id AS "tokenId", kind, expires_at AS "expiresAt",
      (SELECT ${USER} FROM users u WHERE id = t.user_id) AS user
    FROM tokens t WHERE hash = $1 AND (expires_at IS NULL OR expires_at > now())`,
};

/** A token acts as its user, with the role that they have at each use. */
export class Tokens {
  constructor(private readonly database: Database) {}

  async issue(token: { workspaceId: string; userId: string; kind: TokenKind; name: string; expiresAt?: Date }) {
    const prisma = await this.database.prisma();
    const { secret, hash } = mintSecret(PREFIX);
    return { ...(await prisma.token.create({ data: { ...token, hash }, omit: { hash: true } })), secret };
  }

  /** Nothing for a token that is unknown, revoked or expired, or whose user is no longer a member. */
  async authenticate(secret: string): Promise<Bearer | undefined> {
    if (!secret.startsWith(PREFIX)) return undefined;
    const [bearer] = await this.database.query<Bearer>(AUTHENTICATE, hashOfSecret(secret));
    return bearer?.user.role ? bearer : undefined;
  }

  async list(where: { workspaceId: string; userId?: string; id?: string }) {
    const prisma = await this.database.prisma();
    return prisma.token.findMany({ where, omit: { hash: true }, orderBy: { createdAt: 'asc' } });
  }

  async revoke(id: string): Promise<void> {
    const prisma = await this.database.prisma();
    await prisma.token.deleteMany({ where: { id } });
  }
}
