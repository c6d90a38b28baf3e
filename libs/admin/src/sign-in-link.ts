import { DEFAULT_WORKSPACE } from '@gatehouse/core';
import type { Store } from '@gatehouse/store';

export const SIGN_IN_PAGE = '/console/sign-in';
const LINK_LIFETIME_MS = 3_600_000;

interface Wanted {
  site: string;
  /** For the owner, if there is none when the link is used. */
  name: string;
  workspace?: string;
  next?: string;
}

/** The secret is in the fragment, which no GET carries: not a link scanner's either. */
export const signInPageWith = (site: string, secrets: Record<string, string>): string =>
  `${site.replace(/\/$/, '')}${SIGN_IN_PAGE}#${new URLSearchParams(secrets).toString()}`;

/** A link that signs the owner in, once. */
export async function signInLink({ signIns }: Store, { site, name, workspace, next }: Wanted): Promise<string> {
  const expiresAt = new Date(Date.now() + LINK_LIFETIME_MS);
  const token = await signIns.issueLink({ workspaceId: workspace ?? DEFAULT_WORKSPACE, name, expiresAt });
  return signInPageWith(site, { token, ...(next && { next }) });
}
