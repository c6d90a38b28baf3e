import type { Address, Button, FileRef, Interaction, Notice, NoticeName, TaskCard } from '@gatehouse/core';

export interface ReplyDetails {
  /** The draft in which it may have been shown while it grew. */
  draft?: string;
  card?: TaskCard;
  files?: FileRef[];
  buttons?: Button[];
}

export type DeliveryContent =
  | { kind: 'reply'; details?: ReplyDetails | null }
  | { kind: 'notice'; details: ReplyDetails & { notice: NoticeName } }
  /** The footer says how to answer. It and the buttons go with the text's last part. */
  | { kind: 'approval'; details: { request: Interaction; footer: string; buttons: Button[] } }
  /** The footer says how the request ended, in place of the footer of the delivery that asked. */
  | { kind: 'decision'; details: { request: Interaction; footer: string; replaces: string } };

export interface Destination {
  connection: string;
  threadId: string;
  address: Address;
  /** The `traceparent` of the step that stores the delivery. */
  trace?: string | null;
}

export type NewDelivery = DeliveryContent & Destination & { id?: string; text: string };

/** Adds to the outbox. Each row of `source` has `workspace_id`, `message_id` and `deliveries`, a list of `NewDelivery`. */
export const insertDeliveries = (source: string): string => `
  INSERT INTO deliveries (id, workspace_id, thread_id, message_id, connection, kind, address, text, details, trace)
  SELECT coalesce(d.id, gen_random_uuid()), s.workspace_id, d."threadId", s.message_id, d.connection, d.kind, d.address,
         d.text, d.details, d.trace
  FROM ${source} s, jsonb_to_recordset(s.deliveries)
    AS d (id uuid, "threadId" uuid, connection text, kind text, address jsonb, text text, details jsonb, trace text)`;

export function noticeTo(to: Destination, { name, text, card, buttons }: Notice): NewDelivery {
  return { ...to, kind: 'notice', details: { notice: name, card, buttons }, text };
}
