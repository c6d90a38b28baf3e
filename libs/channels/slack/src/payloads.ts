import { lenient } from '@gatehouse/core';
import { z } from 'zod';

const id = z.string().regex(/^[A-Z][A-Z\d]+$/);
const ts = z.string().regex(/^\d+\.\d+$/);
const text = lenient(z.string());

const file = z.object({
  id: text,
  name: text,
  mimetype: text,
  size: lenient(z.number()),
  mode: text,
  url_private: text,
});

export const messageEvent = z.object({
  channel: id,
  user: id,
  ts,
  thread_ts: lenient(ts),
  parent_user_id: text,
  team: text,
  user_team: text,
  text,
  files: lenient(z.array(file.catch({}))),
  attachments: lenient(z.array(z.object({ is_share: lenient(z.boolean()), author_name: text, text }))),
});

export const stopEvent = z.object({ channel: id, user: id, thread_ts: ts, event_ts: ts });

export const eventCallback = z.object({
  team_id: z.string(),
  is_ext_shared_channel: lenient(z.boolean()),
  authorizations: lenient(z.array(z.object({ team_id: text }))),
  event: z.looseObject({ type: z.string() }),
});

export const blockActions = z.object({
  team: lenient(z.object({ id })),
  user: z.object({ id, team_id: text, username: text }),
  channel: z.object({ id }),
  container: z.object({ message_ts: ts, thread_ts: lenient(ts), is_ephemeral: lenient(z.boolean()) }),
  message: lenient(z.object({ thread_ts: lenient(ts) })),
  response_url: text,
  actions: z.tuple([z.object({ action_id: z.string(), action_ts: z.string(), value: text })], z.unknown()),
});

export const slashCommand = z.object({
  team_id: z.string(),
  channel_id: id,
  user_id: id,
  user_name: text,
  text,
  trigger_id: z.string(),
  response_url: lenient(z.url({ protocol: /^https?$/ })),
});

export type MessageEvent = z.output<typeof messageEvent>;
export type SlackFile = z.output<typeof file>;
