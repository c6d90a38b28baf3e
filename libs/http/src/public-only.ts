import { lookup as resolve } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { ChannelFailure } from '@gatehouse/core';
import { buildConnector } from 'undici';

const NOT_PUBLIC = {
  ipv4: [
    '0.0.0.0/8',
    '10.0.0.0/8',
    '100.64.0.0/10',
    '127.0.0.0/8',
    '169.254.0.0/16',
    '172.16.0.0/12',
    '192.0.0.0/24',
    '192.168.0.0/16',
    '198.18.0.0/15',
    '224.0.0.0/3',
  ],
  // With those that carry an IPv4 address inside. A mapped one is matched by the IPv4 ranges.
  ipv6: ['::/96', '64:ff9b::/32', '2001::/32', '2002::/16', 'fc00::/7', 'fe80::/9', 'ff00::/8'],
};

const blocked = new BlockList();
for (const family of ['ipv4', 'ipv6'] as const) {
  for (const [network = '', prefix] of NOT_PUBLIC[family].map((range) => range.split('/')))
    blocked.addSubnet(network, Number(prefix), family);
}

export const isPublicAddress = (address: string): boolean =>
  !blocked.check(address, isIP(address) === 6 ? 'ipv6' : 'ipv4');

const refusal = (host: string) =>
  new ChannelFailure('credentials', `${host} is a private address, which this workspace may not reach.`);

// The addresses that are checked are those that are connected to, so a name cannot change between the two.
const lookup: LookupFunction = (host, options, done) =>
  resolve(host, options, (error, found, family) => {
    const addresses = error ? [] : [found].flat().map((each) => (typeof each === 'string' ? each : each.address));
    done(error ?? (addresses.every(isPublicAddress) ? null : refusal(host)), found, family);
  });

export function dialPublic(host: string): { lookup: LookupFunction } {
  const literal = host.replace(/^\[|\]$/g, '');
  // A socket looks up no address that is written out.
  if (isIP(literal) && !isPublicAddress(literal)) throw refusal(host);
  return { lookup };
}

export function connectPublic(): buildConnector.connector {
  const connect = buildConnector({ lookup, allowH2: false });
  return (options, done) => {
    try {
      dialPublic(options.hostname);
    } catch (error) {
      return queueMicrotask(() => done(error as Error, null));
    }
    connect(options, done);
  };
}
