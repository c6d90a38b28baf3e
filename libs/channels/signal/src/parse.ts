import { type Attachment, BadInput, type InboundMessage, parseBody } from '@gatehouse/core';
import { type SignalAddress, threadOf } from './address.js';
import { type DataMessage, notificationSchema, type SignalEnvelope } from './notification.js';

const MAX_QUOTE_LENGTH = 500;
const MENTION_MARK = /\uFFFC/g;
const LONG_TEXT = 'text/x-signal-plain';

export interface Self {
  number: string;
  uuid?: string;
  noteToSelf: boolean;
}

/** A message, before it is known whether it is about a request for approval. */
export interface Heard {
  message: InboundMessage;
  /** The timestamp of the message of ours that it quotes or reacts to. */
  refersTo?: number;
  reaction?: string;
}

export type AttachmentRef = { id: string; recipient?: string; groupId?: string };

type Id = string | null | undefined;

const isSelf = (self: Self, uuid: Id, number: Id) => number === self.number || (!!uuid && uuid === self.uuid);

/** Undefined for an event that asks nothing of us. Throws for one that cannot be read. */
export function parseEvent(self: Self, data: string): Heard | undefined {
  const { account, envelope, exception } = parseBody(Buffer.from(data), notificationSchema);
  // A daemon that runs one account does not look at the one that we ask for.
  if (account && account !== self.number) throw new BadInput(`It is for ${account}, and not for ${self.number}.`);
  const content = envelope && contentOf(self, envelope);
  if (content) return parseMessage(self, envelope, content);
  if (exception) throw new BadInput(`signal-cli could not read it: ${exception.message ?? exception.type}`);
  return undefined;
}

function contentOf(self: Self, { sourceUuid, sourceNumber, dataMessage, syncMessage }: SignalEnvelope) {
  if (!isSelf(self, sourceUuid, sourceNumber)) return dataMessage;
  // What the account's other devices send comes as a copy. Only a note to self is meant for us.
  const sent = syncMessage?.sentMessage;
  const isNote = sent && !sent.groupInfo && isSelf(self, sent.destinationUuid, sent.destinationNumber);
  return self.noteToSelf && isNote ? sent : undefined;
}

function parseMessage(self: Self, envelope: SignalEnvelope, content: DataMessage): Heard | undefined {
  const { sourceUuid, sourceNumber, sourceName, timestamp } = envelope;
  const author = sourceUuid ?? sourceNumber;
  if (!author) throw new BadInput('It has no sender.');

  const groupId = content.groupInfo?.groupId;
  const place = groupId ? { groupId } : { recipient: author };
  const replyTo: SignalAddress = {
    ...place,
    quote: groupId && !content.reaction ? { author, timestamp } : undefined,
    isNoteToSelf: isSelf(self, sourceUuid, sourceNumber) || undefined,
  };
  const { quote, reaction, mentions } = content;
  const quotesUs = !!quote && isSelf(self, quote.authorUuid, quote.authorNumber);
  const message: InboundMessage = {
    kind: 'message',
    platformId: `${self.number}:${author}:${timestamp}`,
    thread: threadOf(replyTo),
    sender: {
      id: author,
      name: sourceName || sourceNumber || author,
      aliases: sourceNumber ? [sourceNumber] : undefined,
    },
    replyTo,
    // The message's own timestamp is by its sender's clock.
    sentAt: envelope.serverReceivedTimestamp || timestamp,
    text: [textOf(self, content), ...describeOthers(content)].filter(Boolean).join('\n'),
    context: quote?.text ? `In reply to: ${shorten(quote.text)}` : undefined,
    addressed: !groupId || quotesUs || !!mentions?.some(({ uuid, number }) => isSelf(self, uuid, number)),
    attachments: content.attachments?.map((file) => attachmentOf(file, place)),
  };

  if (reaction) {
    const counts = !reaction.isRemove && isSelf(self, reaction.targetAuthorUuid, reaction.targetAuthorNumber);
    return counts ? { message, refersTo: reaction.targetSentTimestamp, reaction: reaction.emoji } : undefined;
  }
  // Changes to a group, a timer or a profile come as messages with nothing in them.
  if (!content.message && !message.text && !message.attachments?.length) return undefined;
  return { message, refersTo: quotesUs ? quote.id : undefined };
}

function textOf(self: Self, { message, mentions }: DataMessage): string {
  let text = message ?? '';
  for (const { uuid, number, start, length } of mentions?.toSorted((one, other) => other.start - one.start) ?? []) {
    const after = text.slice(start + length);
    const rest = isSelf(self, uuid, number) ? after.replace(/^[,:]? /, '') : `@${number ?? uuid}${after}`;
    text = text.slice(0, start) + rest;
  }
  return text.replace(MENTION_MARK, '').trim();
}

function describeOthers({ sticker, payment, contacts, pollCreate: poll }: DataMessage): string[] {
  const cards = (contacts ?? []).map(({ phone }) => ['A contact card', ...(phone ?? []).map(({ value }) => value)]);
  return [
    sticker ? 'A sticker' : '',
    payment ? 'A payment' : '',
    poll ? `A poll: ${poll.question} (${poll.options.join(' / ')})` : '',
    ...cards.map((card) => card.join(', ')),
  ].flatMap((description) => (description ? `[${description}]` : []));
}

function attachmentOf(
  { id, contentType, filename, size }: NonNullable<DataMessage['attachments']>[number],
  place: Omit<AttachmentRef, 'id'>,
): Attachment {
  return {
    name: filename ?? undefined,
    type: contentType === LONG_TEXT ? 'text/plain' : (contentType ?? undefined),
    size: size ?? undefined,
    ref: id ? { id, ...place } : undefined,
  };
}

function shorten(quoted: string): string {
  const characters = Array.from(quoted.replace(MENTION_MARK, '').trim());
  return characters.slice(0, MAX_QUOTE_LENGTH).join('') + (characters.length > MAX_QUOTE_LENGTH ? '…' : '');
}
