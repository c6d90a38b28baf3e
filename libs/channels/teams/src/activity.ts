import { lenient, parseBody } from '@gatehouse/core';
import { z } from 'zod';

const text = lenient(z.string());
const id = z.string().min(1);
const guid = lenient(z.guid().toLowerCase());
const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(lenient(item))
    .catch([])
    .transform((items) => items.filter((each) => each !== undefined));

const activity = z.object({
  type: z.string(),
  channelId: text,
  serviceUrl: z.url({ protocol: /^https?$/ }),
  id: lenient(id),
  timestamp: text,
  from: lenient(z.object({ id, name: text, aadObjectId: guid, tenantId: guid, role: text })),
  recipient: lenient(z.object({ id })),
  conversation: lenient(z.object({ id, conversationType: text, isGroup: lenient(z.boolean()), tenantId: guid })),
  channelData: lenient(z.object({ tenant: lenient(z.object({ id: guid })) })),
  text,
  value: lenient(z.object({ choice: z.string() })),
  entities: listOf(
    z.object({
      type: z.string(),
      text,
      mentioned: lenient(z.object({ id, name: text })),
      quotedReply: lenient(z.object({ senderId: text, senderName: text, preview: text })),
    }),
  ),
  attachments: listOf(
    z.object({
      contentType: z.string(),
      contentUrl: text,
      name: text,
      content: z
        .union([z.string(), z.object({ downloadUrl: text })])
        .optional()
        .catch(undefined),
    }),
  ),
});

export type Activity = z.output<typeof activity>;

export const readActivity = (body: Buffer): Activity => parseBody(body, activity);
