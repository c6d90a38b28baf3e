import { type About, type Channel, ChannelFailure, type Outgoing, renderParts, type Sent } from '@gatehouse/core';
import type { ClaimedDelivery, Deliveries } from '@gatehouse/store';

/** A part that `replaces` a message of ours is an edit. Where that is refused, `alone` goes as a new message. */
export type Part = Outgoing & ({ replaces?: undefined } | { replaces: Sent; alone: string });

function render({ format }: Channel, markdown: string): string[] {
  return format ? renderParts(markdown, format) : [markdown];
}

/** A request that needs several messages has its footer in one of its own, which the outcome can then replace. */
function withFooter(channel: Channel, text: string, footer: string, code: string): string[] {
  const together = render(channel, `${text}\n\n${footer}`.trimEnd());
  return together.length === 1 ? together : [...render(channel, text), ...render(channel, footer || code)];
}

function aboutOf({ kind, details }: ClaimedDelivery): About {
  if (kind === 'reply') return { kind };
  return kind === 'notice' ? { kind, notice: details.notice } : { kind, request: details.request };
}

/** The messages that a delivery becomes, the same on every attempt. */
export async function partsOf(delivery: ClaimedDelivery, channel: Channel, deliveries: Deliveries): Promise<Part[]> {
  const { id, address, text, kind, details } = delivery;
  const executionId = delivery.messageId ?? undefined;
  const about = aboutOf(delivery);
  const numbered = (texts: string[]): Part[] =>
    texts.map((part, index) => ({
      to: address,
      text: part,
      key: index === 0 ? id : `${id}.${index}`,
      about,
      executionId,
    }));

  if (kind === 'approval') {
    const parts = numbered(withFooter(channel, text, details.footer, details.request.code));
    return parts.map((part, index) => (index === parts.length - 1 ? { ...part, buttons: details.buttons } : part));
  }
  const parts = numbered(render(channel, kind === 'decision' ? details.footer : text));
  const [first] = parts;
  if (!first) throw new ChannelFailure('rejected', 'The reply has nothing to show once it is rendered.');
  if (kind !== 'decision' || !channel.edit) return parts;

  const asked = await deliveries.sentIdsOf(details.replaces);
  const lastId = asked.at(-1);
  if (!lastId) return parts;
  const [whole, ...overflow] = withFooter(channel, text, details.footer, '');
  const fitsWhole = whole !== undefined && asked.length === 1 && overflow.length === 0;
  return [
    { ...first, text: fitsWhole ? whole : first.text, alone: first.text, replaces: { id: lastId } },
    ...parts.slice(1),
  ];
}
