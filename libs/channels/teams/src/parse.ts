import type { ButtonPress, InboundMessage, Sender } from '@gatehouse/core';
import type { Activity } from './activity.js';
import type { TeamsAddress } from './address.js';
import { attachmentsOf } from './files.js';

const BOT_PREFIX = '28:';
const QUOTE_MARK = /<quoted messageId="[^"]*"\s*\/>/g;

const isGroup = ({ conversation }: Activity): boolean =>
  conversation?.isGroup === true || (conversation?.conversationType ?? 'personal') !== 'personal';

export const tenantOf = ({ from, channelData, conversation }: Activity): string | undefined =>
  from?.tenantId ?? channelData?.tenant?.id ?? conversation?.tenantId;

/** Undefined for anything but a person's message or press. `ourTenant` is in lower case. */
export function parseActivity(
  activity: Activity,
  ourTenant?: string,
): InboundMessage | ButtonPress | 'malformed' | undefined {
  const { type, id, from, conversation, serviceUrl, value } = activity;
  if (type !== 'message' || from?.id.startsWith(BOT_PREFIX) || from?.role === 'bot') return undefined;
  const tenant = tenantOf(activity);
  if (!id || !from || !conversation || !tenant) return 'malformed';

  const sender: Sender = {
    // Someone who joined a meeting with no account has no object id.
    id: `${tenant}/${from.aadObjectId ?? from.id}`,
    name: from.name || 'Someone',
    // An object id means something only within its tenant.
    aliases: from.aadObjectId
      ? [`${tenant}/${from.aadObjectId}`, ...(tenant === ourTenant ? [from.aadObjectId] : [])]
      : [],
  };
  const replyTo: TeamsAddress = { conversationId: conversation.id, serviceUrl };
  const event = {
    platformId: `${conversation.id}|${id}`,
    thread: { key: conversation.id, isGroup: isGroup(activity) },
    sender,
    replyTo,
    sentAt: Date.parse(activity.timestamp ?? '') || undefined,
  };
  if (value) return { kind: 'press', ...event, value: value.choice };

  const attachments = attachmentsOf(activity);
  return {
    kind: 'message',
    ...event,
    text: textOf(activity),
    context: quotesIn(activity),
    addressed: addressing(activity),
    attachments: attachments.length > 0 ? attachments : undefined,
  };
}

function addressing(activity: Activity): InboundMessage['addressed'] {
  const { id, entities, recipient, conversation } = activity;
  const named = entities.flatMap(({ mentioned, quotedReply }) => mentioned?.id ?? quotedReply?.senderId ?? []);
  if (!isGroup(activity) || named.some((each) => each === recipient?.id)) return true;
  const firstPost = conversation?.id.split(';messageid=')[1];
  return firstPost && firstPost !== id ? 'ifJoined' : false;
}

function textOf({ text = '', entities, recipient }: Activity): string {
  let rest = text.replace(QUOTE_MARK, '');
  for (const { text: mark, mentioned } of entities) {
    if (!mark || !mentioned) continue;
    const shown = mentioned.id === recipient?.id ? '' : `@${mentioned.name ?? mark.replace(/<\/?at>/g, '')}`;
    // Teams follows a mention with a space of this kind.
    rest = rest.replaceAll(`${mark}&nbsp;`, () => `${mark} `).replaceAll(mark, () => shown);
  }
  return rest.trim();
}

function quotesIn({ entities }: Activity): string | undefined {
  const quotes = entities.flatMap(({ quotedReply: quote }) =>
    quote?.preview ? `In reply to ${quote.senderName ?? 'someone'}: ${quote.preview}` : [],
  );
  return quotes.join('\n') || undefined;
}
