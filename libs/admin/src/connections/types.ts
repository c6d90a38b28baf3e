import { CHANNEL_TYPES, loadChannelType } from '@gatehouse/channels';
import { canBeMadeAtRunTime, runTimeConnectionSchema } from '@gatehouse/config';
import { offlineChannel } from '@gatehouse/connections';
import type { ChannelType } from '@gatehouse/core';
import { jsonSchemaOf } from '../json-schema.js';
import { Invalid } from '../refusals.js';

export async function runTimeType(type: string): Promise<ChannelType> {
  const channelType = await loadChannelType(type);
  if (channelType && canBeMadeAtRunTime(channelType)) return channelType;
  const fix = `Use one of: ${(await describeTypes()).map((each) => each.type).join(', ')}.`;
  throw new Invalid([{ key: 'type', problem: 'No such connection can be made here.', fix }]);
}

function describe(type: string, channelType: ChannelType) {
  const { descriptor, app } = channelType;
  const channel = offlineChannel(channelType, descriptor.settings.safeParse({}).data ?? {});
  return {
    ...descriptor,
    type,
    credentials: descriptor.credentials.map((field) => ({ ...field, required: !field.optional })),
    settings: jsonSchemaOf(
      runTimeConnectionSchema(descriptor, () => true),
      'input',
    ),
    ownSettings: Object.keys(descriptor.settings.shape),
    senderHint: descriptor.sender.hint,
    capabilities: {
      webhook: channel.webhook !== undefined,
      streaming: channel.stream !== undefined || channel.editEveryMs !== undefined,
      taskCards: channel.cards === true,
      buttons: channel.buttons === true,
      typing: channel.typing !== undefined,
      files: channel.files !== undefined,
      slashCommands: channel.commandPrefix !== undefined,
      linking: !descriptor.trustsSecretHolder,
    },
    app: app && { credential: app.credential, profile: jsonSchemaOf(app.profile, 'input') },
  };
}

/** All that a client needs to draw a form, with no word of its own about any platform. */
export async function describeTypes() {
  const loaded = await Promise.all(CHANNEL_TYPES.map(async (type) => [type, await loadChannelType(type)] as const));
  return loaded.flatMap(([type, each]) => (each && canBeMadeAtRunTime(each) ? describe(type, each) : []));
}
