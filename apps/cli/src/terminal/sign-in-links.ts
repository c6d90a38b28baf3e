import { signInLink } from '@gatehouse/admin';
import { Bot } from '@gatehouse/config';
import { Store } from '@gatehouse/store';
import type { INestApplication } from '@nestjs/common';
import { operatorName } from './ask-decision.js';

/** The lines on which `up` ends: the console, and then the web chat where there is one. */
export async function signInLines(nest: INestApplication): Promise<string> {
  const site = await nest.getUrl();
  const linkTo = (next?: string) => signInLink(nest.get(Store), { site, name: operatorName(), next });
  const chat = [...nest.get(Bot).exposures.values()].find(({ exposes }) => exposes === 'webui');
  const lines = [
    'Each link signs you in as the owner, once, within an hour. "gatehouse sign-in" prints another.',
    `Open the console: ${await linkTo()}`,
  ];
  if (chat) lines.push(`Open the chat:    ${await linkTo(chat.path)}`);
  return lines.join('\n');
}
