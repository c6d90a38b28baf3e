import type { BotReading, ConnectionConfig, ExposureConfig } from '@gatehouse/config';
import { Connection, type ConnectionHost } from '@gatehouse/connections';
import { type Channel, type ChannelState, type Finding, findingOf, ok, warning } from '@gatehouse/core';
import type { Store } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';
import { type Examination, faultIn } from './examination.js';

const SET_SECRET = 'Correct it in the environment or in .env.';

/** A connection's own notes, such as a renewed token, where there is a database. Without one it starts afresh. */
function notesIn(store: Promise<Store | undefined>): ConnectionHost['store'] {
  const of = (name: string): ChannelState => {
    const notes = store.then((found) => found?.channelNotes.of(name));
    return {
      get: async (key) => (await notes)?.get(key),
      set: async (...note) => (await notes)?.set(...note),
      delete: async (key) => (await notes)?.delete(key),
      list: async (prefix, limit) => (await notes)?.list(prefix, limit) ?? [],
    };
  };
  return { channelNotes: { of } };
}

async function tryChannel(channel: Channel): Promise<Finding[]> {
  try {
    if (channel.diagnose) return (await channel.diagnose()).findings;
    if (!channel.probe) return [ok('Nothing is missing. There is no platform to try.')];
    await channel.probe();
    return [ok('The platform answers, and takes the credentials.')];
  } catch (error) {
    return [findingOf(error)];
  }
}

function aboutAdmission({ allowFrom, file, channelType: { descriptor } }: ConnectionConfig): Finding[] {
  if (allowFrom.length > 0 || descriptor.trustsSecretHolder) return [];
  return [
    warning('Nobody is admitted.', `Name someone in allowFrom in ${file}. A sender is ${descriptor.sender.hint}.`),
  ];
}

export function connectionsOf(bot: BotReading, store: Promise<Store | undefined>, log: Logger): Examination[] {
  const host = { store: notesIn(store), log, publicUrl: bot.agent?.publicUrl };
  return [...bot.connections.values()].map((config) => ({
    subject: config.file ?? config.name,
    fix: "Check the connection's URLs and hosts, and that this machine can reach them.",
    async run() {
      const { secretFault, channel } = new Connection(config, host);
      return [
        ...(secretFault ? [faultIn(secretFault, SET_SECRET)] : await tryChannel(channel)),
        ...aboutAdmission(config),
      ];
    },
  }));
}

function aboutKey({ apiKey, public: isPublic }: ExposureConfig): Finding {
  if (isPublic) return ok('It is open to everyone.');
  if (!apiKey)
    return warning('It names no key, so it takes none.', 'Add "apiKeyEnvVar", and set that variable in .env.');
  return apiKey.read() ? ok('Its key is set.') : faultIn(apiKey.whenUnset, SET_SECRET);
}

export const exposuresOf = (bot: BotReading): Examination[] =>
  [...bot.exposures.values()].map((exposure) => ({
    subject: `gateways/${exposure.name}.json`,
    fix: SET_SECRET,
    run: () => [aboutKey(exposure)],
  }));
