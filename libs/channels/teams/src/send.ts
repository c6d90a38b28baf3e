import {
  type Address,
  FILE_TIMEOUT_MS,
  isObject,
  type JsonObject,
  type Outgoing,
  type PaceRule,
  SEND_TIMEOUT_MS,
  type Sent,
  type Typing,
} from '@gatehouse/core';
import { type TeamsAddress, withoutPost } from './address.js';
import { cardOf } from './card.js';
import { showing } from './files.js';
import type { Connector } from './transport.js';

/** Burst and refill keep within 8 in 2 s, 60 in 30 s and 1,800 an hour in a conversation, and 50 a second in all. */
export function pace(to: Address): PaceRule[] {
  const conversation = withoutPost((to as TeamsAddress).conversationId);
  return [
    { key: `seconds:${conversation}`, everyMs: 600, burst: 4 },
    { key: `hour:${conversation}`, everyMs: 2200, burst: 150 },
    { key: 'app', everyMs: 25, burst: 10 },
  ];
}

export async function send(connector: Connector, message: Outgoing): Promise<Sent> {
  const [file] = message.files ?? [];
  const body = { type: 'message', ...(file ? await showing(file) : contentOf(message)) };
  const timeoutMs = file && FILE_TIMEOUT_MS - SEND_TIMEOUT_MS;
  const answer = await connector('POST', message.to as TeamsAddress, ['activities'], { body, timeoutMs });
  // Teams may take a message and name no id. An edit of it is then refused, as for one that is gone.
  return { id: isObject(answer) && typeof answer.id === 'string' && answer.id ? answer.id : message.key };
}

export async function edit(connector: Connector, { id }: Sent, { to, text }: Outgoing): Promise<void> {
  const body = { type: 'message', id, ...contentOf({ text }) };
  await connector('PUT', to as TeamsAddress, ['activities', id], { body });
}

export const typingOn = (connector: Connector): Typing => ({
  lastsMs: 3000,
  async show(to) {
    await connector('POST', to as TeamsAddress, ['activities'], { body: { type: 'typing' } });
  },
});

function contentOf({ text, buttons }: Pick<Outgoing, 'text' | 'buttons'>): JsonObject {
  return buttons?.length ? { attachments: [cardOf(text, buttons)] } : { textFormat: 'markdown', text };
}
