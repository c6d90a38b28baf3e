import { ROLES, WORKSPACE_ID } from '@gatehouse/core';
import { z } from 'zod';

export const id = z.guid({ error: 'This is not an id.' });
export const name = z.string().trim().min(1).max(200);
export const email = z.email({ error: 'This is not an email address.' }).max(254).toLowerCase();
export const role = z.enum(ROLES);
/** There is one owner, who changes only by a transfer. */
export const givenRole = role.exclude(['owner']);

export const workspaceId = z
  .string()
  .regex(WORKSPACE_ID, 'An id has up to 40 lower-case letters, digits and hyphens, and starts with no hyphen.');

export const time = z
  .date()
  .transform((date) => date.toISOString())
  .pipe(z.iso.datetime());

export const jsonObject = z.record(z.string(), z.unknown());
export const done = z.object({ success: z.literal(true) });
export const DONE = { success: true } as const;

export const user = z.object({
  id,
  name: z.string(),
  email: z.string().nullable(),
  role: role.nullable().describe('Null for someone who has been removed'),
  accounts: z.array(z.string()).describe('Linked accounts, each "<realm>:<sender id>"'),
});

export const token = z.object({
  id,
  userId: id,
  kind: z.string(),
  name: z.string(),
  createdAt: time,
  expiresAt: time.nullable(),
});

export const newToken = token.extend({ secret: z.string().describe('Shown only this once') });

export const listOf = <Item extends z.ZodType>(item: Item) => z.object({ items: z.array(item) });

export const pageOf = <Item extends z.ZodType>(item: Item) =>
  listOf(item).extend({ next: z.string().nullable().describe('Give it as "after" for the next page') });

export const paging = z.strictObject({
  after: z
    .string()
    .regex(/^\d{1,18}$/, 'This is not the "next" of a page.')
    .optional(),
  limit: z.coerce.number<number | string>().int().min(1).max(200).default(50),
});
