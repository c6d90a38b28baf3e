import { DECISIONS } from '@gatehouse/core';
import { z } from 'zod';
import { duration } from './values.js';

const member = z.string().refine((entry) => /^[\w.-]+:\S/.test(entry), {
  error: 'This names nobody.',
  params: { fix: 'Write "<connection>:<sender id>", "role:<role>", "user:<email or id>" or "group:<name>".' },
});

const chatSchema = z.strictObject({
  connection: z.string().min(1),
  chat: z.union([z.string().min(1), z.int().transform(String)], { error: 'Write the id of a chat, in quotes.' }),
});

export const addressSchema = z.union([z.literal('owner'), chatSchema], {
  error: 'Write "owner", or {"connection": "...", "chat": "..."}.',
});

const ruleSchema = z.strictObject({
  approvers: z.array(member).min(1).optional().describe('Who may decide, in place of the requester'),
  quorum: z.int().positive().optional().describe('How many must approve'),
  notRequester: z.boolean().optional().describe('Nobody decides their own request'),
  expiresIn: duration.optional(),
  sendTo: addressSchema.optional().describe('A chat that is shown each request'),
  waitingText: z.string().trim().min(1).optional().describe('What a requester who may not decide is told'),
  decisions: z.array(z.enum(DECISIONS)).min(1).optional(),
});

export const groupsSchema = z.record(z.string(), z.array(member)).default({});
export const approvalsSchema = z.record(z.string(), ruleSchema).default({}).describe('By tool name, or "*" for all');

export type ApprovalRule = z.output<typeof ruleSchema>;
export type ChatAddress = z.output<typeof addressSchema>;
