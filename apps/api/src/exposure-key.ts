import { Admin } from '@gatehouse/admin';
import type { ExposureConfig } from '@gatehouse/config';
import { DEFAULT_WORKSPACE, isAtLeast, sameSecret, type User } from '@gatehouse/core';
import { checkHost, Refused } from '@gatehouse/routes';
import { Store } from '@gatehouse/store';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { keysIn, principalOf } from './admin/principal-of.js';

export function hasKey({ apiKey }: ExposureConfig, request: FastifyRequest): boolean {
  const expected = apiKey?.read();
  return expected !== undefined && keysIn(request).some((key) => sameSecret(key, expected));
}

/** A member's threads are theirs alone. No caller can choose a key with a tab in it. */
export const threadKeyOf = (thread: string, user?: User): string => (user ? `user:${user.id}\t${thread}` : thread);

/** An exposure takes its own key, or the token of a member who may write. Others get in only if it is public. */
@Injectable()
export class ExposureKeys {
  constructor(
    private readonly admin: Admin,
    private readonly store: Store,
  ) {}

  /** Gives the member, where the caller is one. */
  async check(exposure: ExposureConfig, request: FastifyRequest, { isChange = false } = {}): Promise<User | undefined> {
    checkHost(exposure, request);
    if (hasKey(exposure, request)) return undefined;

    // The console's cookie is no key to an exposure.
    const bearer = keysIn(request).length > 0 ? await principalOf(request, this.store) : undefined;
    const isOurs = bearer?.workspace === DEFAULT_WORKSPACE;
    if (isOurs && isAtLeast(bearer.user.role, 'member')) {
      await this.admin.count(bearer, isChange);
      return bearer.user;
    }
    if (exposure.public) return undefined;
    if (isOurs) throw new Refused(403, 'Your role in this workspace can read, but cannot start work.');
    if (!exposure.apiKey?.read())
      throw new Refused(401, "This route is closed: it has no key set, and is not public. It takes a member's token.");
    throw new Refused(401, 'Send the key as "Authorization: Bearer <key>" or "X-API-Key: <key>".');
  }
}
