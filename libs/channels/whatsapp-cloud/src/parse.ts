import { type Log, parseBody } from '@gatehouse/core';
import type { z } from 'zod';
import type { Ids } from './address.js';
import * as payload from './payload.js';

/** One item of a notification. */
export type Update = { who: Ids } & (
  | { kind: 'message'; message: payload.Message; name?: string }
  | { kind: 'status'; status: payload.Status }
  | { kind: 'newIds'; now: Ids }
);

/** What a notification holds for this number. An item that cannot be read is logged, and costs no other. */
export function parseUpdates(body: Buffer, phoneNumberId: string, log: Log): Update[] {
  const readable = <Item>(schema: z.ZodType<Item>, items: unknown[]): Item[] =>
    items.flatMap((item) => {
      const { success, data, error } = schema.safeParse(item);
      if (success) return [data];
      const faults = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
      log.warn({ faults }, 'Skipped an item of a WhatsApp notification that cannot be read');
      return [];
    });

  return readable(payload.entry, parseBody(body, payload.notification).entry)
    .flatMap(({ changes }) => changes)
    .flatMap((change) => payload.change.safeParse(change).data?.value ?? [])
    .filter(({ metadata }) => metadata.phone_number_id === phoneNumberId)
    .flatMap((value) => {
      const contacts = readable(payload.contact, value.contacts);
      return [
        ...readable(payload.idUpdate, value.user_id_update).map(({ wa_id, user_id }): Update => ({
          kind: 'newIds',
          who: { userId: user_id.previous },
          now: { userId: user_id.current, phone: wa_id },
        })),
        ...readable(payload.message, value.messages).flatMap((message) => updateOf(message, contacts)),
        ...readable(payload.status, value.statuses).map((status): Update => ({
          kind: 'status',
          who: { phone: status.recipient_id, userId: status.recipient_user_id },
          status,
        })),
      ];
    });
}

function updateOf(message: payload.Message, contacts: payload.Contact[]): Update | [] {
  const { from: phone, from_user_id: userId, system } = message;
  if (system) {
    const now = { phone: system.wa_id ?? system.new_wa_id, userId: system.user_id };
    const who = { phone, userId: system.previous_user_id ?? (userId === now.userId ? undefined : userId) };
    return now.phone || now.userId ? { kind: 'newIds', who, now } : [];
  }
  if (message.group_id || ['reaction', 'request_welcome', 'system'].includes(message.type)) return [];

  const contact = contacts.find(({ wa_id, user_id }) =>
    userId && user_id ? user_id === userId : phone && wa_id === phone,
  );
  return {
    kind: 'message',
    who: { phone: phone ?? contact?.wa_id, userId: userId ?? contact?.user_id },
    message,
    name: contact?.profile?.name || contact?.profile?.username,
  };
}
