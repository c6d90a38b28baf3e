import type { Channel, ChannelType } from '@gatehouse/core';

function offline(): never {
  throw new Error('This channel was made only to be looked at');
}

/** A channel with no credential, network or state behind it. It shows what the type can do, and does nothing. */
export function offlineChannel(type: ChannelType, settings: Record<string, unknown>): Channel {
  const quiet = () => undefined;
  return type.create({
    name: 'offline',
    settings,
    credential: offline,
    optionalCredential: quiet,
    http: offline,
    fetchFile: offline,
    dial: offline,
    state: { get: offline, set: offline, delete: offline, list: offline },
    wantsVouching: () => false,
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
}
