import type { Connection } from '@gatehouse/connections';
import { LINK_CODE_MS } from '@gatehouse/coordination';
import { localNameOf, workspaceOf } from '@gatehouse/core';
import type { Services } from './route.js';

/** Those on which a sender's id stands for one person. */
function linkableIn({ workspaces }: Pick<Services, 'workspaces'>, workspace: string): Connection[] {
  return workspaces.connections.all().filter(({ name, config, channel }) => {
    const takesMessages = channel.webhook !== undefined || channel.listen !== undefined;
    return workspaceOf(name) === workspace && takesMessages && !config.channelType.descriptor.trustsSecretHolder;
  });
}

function wordsOn(connection: Connection, code: string): string {
  try {
    return connection.commandOf(`link ${code}`);
  } catch {
    // The bot's name is a credential that this process lacks.
    return `/link ${code}`;
  }
}

/** A code, with what to send on each connection. With no user it is the owner's, and makes one if there is none. */
export async function offerLink(
  services: Pick<Services, 'workspaces' | 'coordination'>,
  workspace: string,
  { userId, provider }: { userId?: string; provider?: string },
) {
  const { linkCodes } = services.coordination;
  const connections = linkableIn(services, workspace).filter(({ config }) => config.type === (provider ?? config.type));
  if (connections.length === 0) return undefined;
  for (const { config } of connections) await linkCodes.void(workspace, userId ?? '', config.type);
  const code = await linkCodes.issue(workspace, { userId, provider });
  const ways = connections.map((connection) => ({
    connection: localNameOf(connection.name),
    provider: connection.config.type,
    displayName: connection.config.channelType.descriptor.displayName,
    send: wordsOn(connection, code),
  }));
  return { code, expiresAt: new Date(Date.now() + LINK_CODE_MS), ways };
}

/** A code that names no user links whoever is the owner when it is used. */
export async function voidPairingCodes(
  services: Pick<Services, 'workspaces' | 'coordination'>,
  workspace: string,
): Promise<void> {
  for (const { config } of linkableIn(services, workspace))
    await services.coordination.linkCodes.void(workspace, '', config.type);
}
