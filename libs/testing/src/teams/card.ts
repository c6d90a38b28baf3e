import { createRequire } from 'node:module';
import type * as AdaptiveCards from 'adaptivecards';
import type { Shown } from '../fake-platform.js';

export interface Card {
  body: { inlines: { text: string }[] }[];
  actions: { title: string; data: object }[];
}

/** What a person sees of a card. It throws where Microsoft's own parser finds a fault. */
export function readCard(json: Card): Omit<Shown, 'id'> {
  // Only its bundle loads in Node.
  const cards = createRequire(import.meta.url)('adaptivecards/dist/adaptivecards.js') as typeof AdaptiveCards;
  const context = new cards.SerializationContext(cards.Versions.v1_5);
  const card = new cards.AdaptiveCard();
  card.parse(json, context);
  const parsing = Array.from({ length: context.eventCount }, (_, index) => context.getEventAt(index));
  const faults = [...parsing, ...card.validateProperties().validationEvents].map(({ message }) => message);
  if (faults.length > 0) throw new Error(faults.join('; '));

  const { body, actions } = card.toJSON(context) as unknown as Card;
  return {
    text: body.map(({ inlines }) => inlines.map(({ text }) => text).join('')).join('\n\n'),
    buttons: actions.map(({ title, data }) => ({ label: title, value: String(Object.values(data)[0]) })),
  };
}
