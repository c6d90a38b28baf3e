import {
  type About,
  type Channel,
  ChannelFailure,
  type Notices,
  type Outgoing,
  renderParts,
  type Sent,
  type TaskCard,
} from '@gatehouse/core';
import type { ClaimedDelivery, Deliveries } from '@gatehouse/store';

/** A part that `replaces` a message of ours is an edit. Where that is refused, `alone` goes as a new message. */
export type Part = Outgoing & ({ replaces?: undefined } | { replaces: Sent; alone: string });

type Of<Kind> = Extract<ClaimedDelivery, { kind: Kind }>;

function render({ format }: Channel, markdown: string, hasButtons = false): string[] {
  if (!format) return markdown ? [markdown] : [];
  return renderParts(
    markdown,
    hasButtons ? { ...format, maxLength: format.maxLengthWithButtons ?? format.maxLength } : format,
  );
}

/** A request that needs several messages has its footer in one of its own, which the outcome can then replace. */
function withFooter(channel: Channel, text: string, footer: string, hasButtons = false): string[] {
  const together = render(channel, `${text}\n\n${footer}`.trimEnd(), hasButtons);
  return together.length === 1 ? together : [...render(channel, text), ...render(channel, footer || '…', hasButtons)];
}

function aboutOf({ kind, details }: ClaimedDelivery): About {
  if (kind === 'reply') return { kind };
  return kind === 'notice' ? { kind, notice: details.notice } : { kind, request: details.request };
}

function numbered(delivery: ClaimedDelivery, texts: string[]): Part[] {
  const { id, address: to, messageId } = delivery;
  const about = aboutOf(delivery);
  return texts.map((text, index) => ({
    to,
    text,
    key: index === 0 ? id : `${id}.${index}`,
    part: texts.length > 1 ? { index: index + 1, count: texts.length } : undefined,
    about,
    executionId: messageId ?? undefined,
  }));
}

// Each of these gives the messages that a delivery becomes, the same on every attempt.

export function partsOfRequest(delivery: Of<'approval'>, channel: Channel): Part[] {
  const { footer, buttons } = delivery.details;
  const parts = numbered(delivery, withFooter(channel, delivery.text, footer, buttons.length > 0));
  return parts.map((part, index) => (index === parts.length - 1 ? { ...part, buttons } : part));
}

export async function partsOfOutcome(
  delivery: Of<'decision'>,
  channel: Channel,
  deliveries: Deliveries,
): Promise<Part[]> {
  const { footer, replaces } = delivery.details;
  const parts = numbered(delivery, render(channel, footer));
  const asked = channel.edit ? await deliveries.sentIdsOf(replaces) : [];
  const [first, ...rest] = parts;
  const lastId = asked.at(-1);
  if (!first || !lastId) return parts;
  const [whole, ...overflow] = withFooter(channel, delivery.text, footer);
  const fitsWhole = whole !== undefined && asked.length === 1 && overflow.length === 0;
  return [{ ...first, text: fitsWhole ? whole : first.text, alone: first.text, replaces: { id: lastId } }, ...rest];
}

export function partsOfReply(
  delivery: Of<'reply' | 'notice'>,
  channel: Channel,
  { text, replaces, card, notices }: { text: string; replaces?: Sent; card?: TaskCard; notices: Notices },
): Part[] {
  const buttons = channel.buttons ? delivery.details?.buttons : undefined;
  let texts = render(channel, text, buttons !== undefined);
  const maxParts = channel.format?.maxParts ?? Infinity;
  if (texts.length > maxParts) texts = [...texts.slice(0, maxParts - 1), ...render(channel, notices.cut)];
  if (texts.length === 0 && text.trim() && !replaces)
    throw new ChannelFailure('rejected', 'The reply has nothing to show once it is rendered.');

  const [first, ...rest] = numbered(delivery, texts.length === 0 && replaces && card ? [''] : texts);
  if (!first) return [];
  const parts: Part[] = [replaces ? { ...first, card, replaces, alone: first.text } : { ...first, card }, ...rest];
  return buttons ? parts.with(-1, { ...(parts.at(-1) as Part), buttons }) : parts;
}
