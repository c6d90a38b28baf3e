import type { Address, Button, CallKind, JsonObject, Outgoing, PaceRule, Sent, Typing } from '@gatehouse/core';
import { z } from 'zod';
import { keyOf, type WhatsAppAddress } from './address.js';
import { upload } from './media.js';
import type { Graph } from './transport.js';

const MAX_BUTTONS = 3;
const MAX_BUTTON_TITLE = 20;
const MAX_ROW_TITLE = 24;
const MAX_ROW_DESCRIPTION = 72;

// Burst and refill together keep within 80 a second for a number.
const NUMBER_PACE: PaceRule = { key: 'number', everyMs: 15, burst: 10 };

export function pace(to: Address, call: CallKind): PaceRule[] {
  if (call === 'typing') return [NUMBER_PACE];
  const person = keyOf(to);
  return [
    // Messages that are sent close together can overtake each other.
    { key: `order:${person}`, everyMs: 1000, burst: 1 },
    { key: `person:${person}`, everyMs: 6000, burst: 40 },
    NUMBER_PACE,
  ];
}

export async function send(graph: Graph, { to, key, text, buttons, files: [file] = [] }: Outgoing): Promise<Sent> {
  if (file) {
    const { kind, content } = await upload(graph, file);
    return graph.send(to, key, kind, content);
  }
  return buttons?.length
    ? graph.send(to, key, 'interactive', { ...choicesOf(buttons), body: { text } })
    : graph.send(to, key, 'text', { body: text, preview_url: false });
}

/** It also marks the message as read. With no message to answer there is no way to show it. */
export const typingOn = (graph: Graph): Typing => ({
  lastsMs: 25_000,
  async show({ messageId }: WhatsAppAddress) {
    if (!messageId) return;
    await graph.post({ status: 'read', message_id: messageId, typing_indicator: { type: 'text' } }, z.object({}));
  },
});

function choicesOf(buttons: Button[]): JsonObject {
  if (buttons.length <= MAX_BUTTONS) {
    const titles = titlesOf(buttons, MAX_BUTTON_TITLE);
    const replies = buttons.map(({ value }, index) => ({ type: 'reply', reply: { id: value, title: titles[index] } }));
    return { type: 'button', action: { buttons: replies } };
  }
  const titles = titlesOf(buttons, MAX_ROW_TITLE);
  const rows = buttons.map(({ label, value }, index) => ({
    id: value,
    title: titles[index],
    description: label === titles[index] ? undefined : cut(label, MAX_ROW_DESCRIPTION),
  }));
  return { type: 'list', action: { button: 'Decide', sections: [{ rows }] } };
}

/** Titles must differ, so those that come out alike are numbered. */
function titlesOf(buttons: Button[], maxLength: number): string[] {
  const titles = buttons.map(({ label }) => cut(label, maxLength));
  if (new Set(titles).size === titles.length) return titles;
  return buttons.map(({ label }, index) => cut(`${index + 1}. ${label}`, maxLength));
}

function cut(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/\p{Surrogate}$/u, '')}…`;
}
