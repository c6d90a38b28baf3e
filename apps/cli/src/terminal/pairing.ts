import { offerLink } from '@gatehouse/admin';
import { Coordination, LINK_CODE_MS } from '@gatehouse/coordination';
import { DEFAULT_WORKSPACE } from '@gatehouse/core';
import { Store } from '@gatehouse/store';
import { Workspaces } from '@gatehouse/workspaces';
import type { INestApplication } from '@nestjs/common';

interface Offer {
  code: string;
  ways: { connection: string; displayName: string; send: string }[];
}

export function howToPair({ code, ways }: Offer, who: string): string {
  return [
    `Pairing code: ${code}`,
    `To link a chat account as ${who}, send this to the bot within ${LINK_CODE_MS / 60_000} minutes:`,
    ...ways.map(({ connection, displayName, send }) => `  on ${displayName} (${connection}): ${send}`),
  ].join('\n');
}

/** Nothing once the bot has an owner, or where nobody could send the code. */
export async function firstPairing(nest: INestApplication): Promise<string | undefined> {
  if (await nest.get(Store).people.ownerOf(DEFAULT_WORKSPACE)) return undefined;
  const services = { workspaces: nest.get(Workspaces), coordination: nest.get(Coordination) };
  const offer = await offerLink(services, DEFAULT_WORKSPACE, {});
  return offer && howToPair(offer, 'the owner');
}
