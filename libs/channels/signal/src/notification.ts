import { z } from 'zod';

const text = z.string().nullish();

const dataMessage = z.object({
  message: text,
  groupInfo: z.object({ groupId: z.string().min(1) }).nullish(),
  mentions: z.array(z.object({ uuid: text, number: text, start: z.int(), length: z.int() })).nullish(),
  quote: z.object({ id: z.int(), authorUuid: text, authorNumber: text, text }).nullish(),
  reaction: z
    .object({
      emoji: z.string(),
      targetAuthorUuid: text,
      targetAuthorNumber: text,
      targetSentTimestamp: z.int(),
      isRemove: z.boolean().nullish(),
    })
    .nullish(),
  attachments: z.array(z.object({ id: text, contentType: text, filename: text, size: z.number().nullish() })).nullish(),
  sticker: z.unknown().optional(),
  payment: z.unknown().optional(),
  contacts: z.array(z.object({ phone: z.array(z.object({ value: text })).nullish() })).nullish(),
  pollCreate: z.object({ question: z.string(), options: z.array(z.string()) }).nullish(),
});

/** What we read of one event of the daemon's stream. */
export const notificationSchema = z.object({
  account: text,
  exception: z.object({ message: text, type: text }).nullish(),
  envelope: z
    .object({
      sourceUuid: text,
      sourceNumber: text,
      sourceName: text,
      timestamp: z.int(),
      serverReceivedTimestamp: z.int().nullish(),
      dataMessage: dataMessage.nullish(),
      syncMessage: z
        .object({ sentMessage: dataMessage.extend({ destinationUuid: text, destinationNumber: text }).nullish() })
        .nullish(),
    })
    .nullish(),
});

export type DataMessage = z.output<typeof dataMessage>;
export type SignalEnvelope = NonNullable<z.output<typeof notificationSchema>['envelope']>;
