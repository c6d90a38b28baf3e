import { lenient } from '@gatehouse/core';
import { z } from 'zod';
import { withPlus } from './address.js';

const text = lenient(z.string());
const phone = lenient(
  z.coerce
    .string()
    .regex(/^\+?\d+$/)
    .transform(withPlus),
);
const userId = lenient(z.string().regex(/^[A-Z]{2}\.[\w.]+$/));
const epochMs = lenient(
  z.coerce
    .number()
    .positive()
    .max(1e11)
    .transform((seconds) => seconds * 1000),
);
const items = z.array(z.unknown()).catch([]);

export const notification = z.object({ entry: z.array(z.unknown()).default([]) });
export const entry = z.object({ changes: items });

export const change = z.object({
  value: z.object({
    metadata: z.object({ phone_number_id: z.coerce.string() }),
    contacts: items,
    messages: items,
    statuses: items,
    user_id_update: items,
  }),
  // Other fields, such as calls and history, also hold messages and statuses.
  field: z.enum(['messages', 'user_id_update']).optional(),
});

export const contact = z.object({
  wa_id: phone,
  user_id: userId,
  profile: lenient(z.object({ name: text, username: text })),
});

const media = lenient(z.object({ id: text, mime_type: text, filename: text, caption: text }));
const tap = lenient(z.object({ id: z.string() }));
const degrees = z.coerce.number();

export const message = z
  .object({
    id: z.string().min(1),
    from: phone,
    from_user_id: userId,
    group_id: text,
    timestamp: epochMs,
    type: z.string().catch('unknown'),
    context: lenient(z.object({ forwarded: lenient(z.boolean()), frequently_forwarded: lenient(z.boolean()) })),
    referral: lenient(z.object({ headline: text, body: text })),
    text: lenient(z.object({ body: z.string() })),
    image: media,
    audio: media,
    video: media,
    document: media,
    location: lenient(z.object({ latitude: degrees, longitude: degrees, name: text, address: text })),
    contacts: lenient(
      z.array(
        z.object({
          name: lenient(z.object({ formatted_name: text })),
          phones: z.array(z.object({ phone: text })).catch([]),
        }),
      ),
    ),
    interactive: lenient(z.object({ button_reply: tap, list_reply: tap })),
    button: lenient(z.object({ text, payload: text })),
    unsupported: lenient(z.object({ type: text })),
    system: lenient(z.object({ wa_id: phone, new_wa_id: phone, user_id: userId, previous_user_id: userId })),
  })
  .refine(({ from, from_user_id, system }) => from ?? from_user_id ?? system?.previous_user_id, 'It names no sender');

export const graphError = z.object({
  code: z.number(),
  error_subcode: lenient(z.number()),
  title: text,
  message: text,
  error_data: lenient(z.object({ details: text })),
});

export const status = z.object({
  id: z.string().min(1),
  status: z.string(),
  timestamp: epochMs,
  recipient_id: phone,
  recipient_user_id: userId,
  biz_opaque_callback_data: text,
  errors: z.array(graphError).catch([]),
});

export const idUpdate = z.object({
  wa_id: phone,
  user_id: z.object({ previous: z.string(), current: z.string() }),
});

export type Contact = z.output<typeof contact>;
export type Message = z.output<typeof message>;
export type Status = z.output<typeof status>;
export type GraphError = z.output<typeof graphError>;

const MAX_REASON_LENGTH = 400;

export function reasonOf({ code, title, message, error_data }: GraphError): string {
  const words = new Set([title ?? message, error_data?.details].filter(Boolean));
  return `${code} (${[...words].join(': ').slice(0, MAX_REASON_LENGTH)})`;
}
