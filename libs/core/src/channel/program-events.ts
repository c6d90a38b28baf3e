import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { parseBody } from '../body.js';
import type { Channel } from './channel.js';
import type { Sender } from './events.js';
import { inlineFiles } from './inline-files.js';
import type { Parsed, WebhookRequest } from './intake.js';

/** An id that a program chooses. It is echoed in a header. */
export const chosenId = z
  .union([z.string(), z.int().transform(String)], { error: 'must be text' })
  .pipe(z.string().regex(/^[!-~]([ -~]{0,254}[!-~])?$/, 'must be 1 to 256 printable ASCII characters'));

export const PROGRAM_IDS = /^[!-~][ -~]*$/;

export const programAddressOf: NonNullable<Channel['addressOf']> = (threadID) => ({
  thread: { key: threadID, isGroup: false },
  address: { threadID, conversationID: threadID },
});

/** Whoever a program says is writing. With no label, everyone there writes under one id. */
export const labelledSender = (label: string | null | undefined, everyone: string): Sender =>
  label ? { id: label, name: label } : { id: everyone, name: everyone, shared: true };

const eventSchema = z
  .object({
    text: z.string().optional(),
    files: inlineFiles,
    id: chosenId.nullish(),
    userID: chosenId.nullish(),
    conversationID: chosenId.nullish(),
    threadID: chosenId.nullish(),
  })
  .refine(({ text, files }) => text !== undefined || files, { path: ['text'], error: 'must be text' });

/** The event of a channel that serves programs. One that repeats an `id` is acknowledged, and not answered again. */
export function parseProgramEvent(connection: string, { body }: WebhookRequest): Parsed {
  const event = parseBody(body, eventSchema);
  const id = event.id ?? randomUUID();
  const threadID = event.threadID ?? event.conversationID ?? randomUUID();
  const sender = labelledSender(event.userID, 'anonymous');
  return {
    events: [
      {
        kind: 'message',
        platformId: id,
        thread: { key: threadID, isGroup: false },
        sender,
        replyTo: { threadID, conversationID: event.conversationID ?? threadID, userID: sender.id, messageID: id },
        text: event.text ?? '',
        attachments: event.files,
        addressed: true,
      },
    ],
    answer: {
      status: 202,
      headers: { 'x-gateway-name': connection, 'x-thread-id': threadID },
      body: { accepted: 1, messages: [{ id, threadId: threadID }] },
    },
  };
}
