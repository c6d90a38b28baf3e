import { statusOf } from '@gatehouse/connections';
import { isAtLeast, localNameOf, workspaceOf } from '@gatehouse/core';
import { z } from 'zod';
import { roleOf } from '../principal.js';
import { found } from '../refusals.js';
import { jsonObject, time } from '../shapes.js';
import type { Asking } from './draft.js';

export const connection = z.object({
  name: z.string(),
  type: z.string(),
  displayName: z.string(),
  readOnly: z.boolean().describe("It is in the bot's folder"),
  state: z.string().pipe(z.enum(['disconnected', 'connecting', 'connected', 'error'])),
  lastError: z.string().nullable(),
  holder: z.string().nullable().describe('The replica that holds its lease'),
  teamName: z.string().nullable(),
  botName: z.string().nullable(),
  connectedAt: time.nullable(),
  lastEventAt: time.nullable(),
  refused: z
    .record(z.string(), z.string())
    .describe("Capabilities that the platform refuses, with the platform's words"),
  streamingAvailable: z.boolean(),
  canManageApp: z.boolean(),
  linkedMemberCount: z.int(),
  webhookUrl: z.string().nullable().describe('Only a path, where the bot has no publicUrl'),
  storedCredentials: z.array(z.string()).describe('The ids of the fields that have a value'),
  settings: jsonObject.optional().describe('For admins, of a connection that can be changed'),
});

const textOf = (value: unknown) => (typeof value === 'string' ? value : null);

export async function connectionsIn(call: Asking): Promise<z.input<typeof connection>[]> {
  const { store, coordination, workspaces, workspace, principal } = call;
  const own = workspaces.connections.all().filter(({ name }) => workspaceOf(name) === workspace.id);
  const [statuses, rows, users] = await Promise.all([
    statusOf(own, { store, coordination }, workspace.id),
    store.tenants.connections({ workspaceId: workspace.id }),
    store.members.list(workspace.id),
  ]);
  return statuses.map(({ connection: { name, config, channel, secretFault }, ...status }) => {
    const { file, type, realm, channelType, credentials } = config;
    const row = file ? undefined : rows.find((each) => each.name === name);
    const storedCredentials = [...credentials].filter(([, secret]) => secret.read()).map(([id]) => id);
    const path = channelType.descriptor.servesPrograms ? `/gateways/${name}/events` : `/webhooks/${type}/${name}`;
    const linked = users.filter(({ role, accounts }) => role && accounts.some((each) => each.startsWith(`${realm}:`)));
    return {
      ...status,
      // The folder's secrets may be set only where the connection runs, but sealed ones are the same everywhere.
      ...(row && secretFault && { state: 'error', lastError: secretFault }),
      name: localNameOf(name),
      type,
      displayName: channelType.descriptor.displayName,
      readOnly: !row,
      teamName: textOf(row?.identity.teamName),
      botName: textOf(row?.identity.botName),
      streamingAvailable: Boolean(
        (channel.stream && !status.refused.stream) || (channel.editEveryMs && !status.refused.edit),
      ),
      canManageApp: Boolean(row && channelType.app && storedCredentials.includes(channelType.app.credential)),
      linkedMemberCount: linked.length,
      webhookUrl: channel.webhook ? (workspace.bot.agent.publicUrl ?? '') + path : null,
      storedCredentials,
      settings: isAtLeast(roleOf(principal), 'admin') ? row?.settings : undefined,
    };
  });
}

export async function connectionIn(call: Asking, localName: string) {
  return found(
    (await connectionsIn(call)).find(({ name }) => name === localName),
    'connection',
  );
}
