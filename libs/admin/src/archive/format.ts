import { workspaceAgentSchema } from '@gatehouse/config';
import { type ArchivedTable, TICKET_STATUSES } from '@gatehouse/store';
import { z } from 'zod';
import { id, jsonObject, role, workspaceId } from '../shapes.js';
import { file, step } from '../transcript.js';

// A file is JSON lines: the header, one line for each row, and the trailer.

export const FORMAT = { format: 'gatehouse-workspace', version: 1 } as const;

export const header = z.strictObject({
  format: z.literal(FORMAT.format),
  version: z.literal(FORMAT.version),
  id: workspaceId,
  name: z.string(),
  agent: jsonObject.refine((agent) => workspaceAgentSchema.safeParse(agent).success, 'These settings are not valid.'),
});

export const trailer = z.strictObject({ rows: z.int() });

const text = z.string();
const time = z.iso.datetime({ offset: true });
const sender = z.looseObject({ id: text, name: text, user: z.looseObject({ id, name: text }).optional() });
const entry = z.union([z.object({ role: z.literal('user'), text, speaker: text.optional() }), step]);

/** Only these columns leave. A reply's address stays behind: it may hold a token that lets anyone write there. */
export const ROWS = {
  users: { id, name: text, email: text.nullable(), role: role.nullable(), created_at: time },
  links: {
    realm: text,
    sender_id: text,
    user_id: id,
    label: text,
    method: z.enum(['code', 'email']),
    created_at: time,
  },
  connections: { name: text, type: text, settings: jsonObject, identity: jsonObject, created_at: time },
  threads: { id, connection: text, key: text, is_group: z.boolean(), created_at: time },
  messages: {
    id,
    thread_id: id,
    connection: text,
    platform_id: text,
    provider: text.nullable(),
    sender,
    in_group: z.boolean(),
    text,
    context: text.nullable(),
    attachments: z.array(file).nullable(),
    outcome: text,
    received_at: time,
    stored_at: time,
  },
  turns: {
    id,
    thread_id: id,
    sender_id: text,
    state: text,
    merged_into: id.nullable(),
    transcript: z.array(entry).nullable(),
    history_tokens: z.int(),
    input_tokens: z.int(),
    output_tokens: z.int(),
    reply: text.nullable(),
    reasoning: text.nullable(),
    retired: text.nullable(),
    failure: text.nullable(),
    created_at: time,
    started_at: time.nullable(),
    finished_at: time.nullable(),
  },
  deliveries: {
    id,
    thread_id: id,
    message_id: id.nullable(),
    connection: text,
    kind: text,
    text,
    state: text,
    error: text.nullable(),
    created_at: time,
    finished_at: time.nullable(),
  },
  tickets: {
    id,
    number: z.int().positive(),
    title: text,
    description: text,
    status: z.enum(TICKET_STATUSES),
    reporter: text,
    reporter_name: text,
    thread_id: id.nullable(),
    created_at: time,
    updated_at: time,
  },
  audit: { id, actor: text, actor_name: text, action: text, subject: text, details: jsonObject, created_at: time },
} satisfies Record<ArchivedTable, z.ZodRawShape>;

export const TABLES = Object.keys(ROWS) as ArchivedTable[];

export const COLUMNS = Object.fromEntries(TABLES.map((table) => [table, Object.keys(ROWS[table])])) as Record<
  ArchivedTable,
  string[]
>;
