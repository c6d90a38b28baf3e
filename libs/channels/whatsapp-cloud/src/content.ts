import type { InboundMessage } from '@gatehouse/core';
import type { Message } from './payload.js';

type Content = Pick<InboundMessage, 'text' | 'attachments'>;

export function contentOf(message: Message): Content {
  const media = message.image ?? message.audio ?? message.video ?? message.document;
  if (!media) return { text: textOf(message) };
  // A voice note is "audio/ogg; codecs=opus".
  const type = media.mime_type?.split(';')[0];
  const name = media.filename ?? [message.type, type?.split('/')[1]].filter(Boolean).join('.');
  return { text: media.caption ?? '', attachments: [{ name, type, ref: media.id }] };
}

function textOf({ type, text, button, location, contacts, unsupported }: Message): string {
  if (text) return text.body;
  // A quick reply of a template.
  if (button) return button.text ?? button.payload ?? '';
  if (type === 'sticker') return '[Sticker]';
  if (location) return `[Location: ${listed(location.name, location.address, location.latitude, location.longitude)}]`;
  if (contacts) {
    return contacts
      .map(({ name, phones }) => `[Contact: ${listed(name?.formatted_name, ...phones.map(({ phone }) => phone))}]`)
      .join('\n');
  }
  return `[A message that cannot be read here: ${unsupported?.type ?? type}]`;
}

export function contextOf({ context, referral }: Message): string | undefined {
  if (referral) return `They came from an advertisement or a post: ${listed(referral.headline, referral.body)}`;
  return context?.forwarded || context?.frequently_forwarded ? 'The message was forwarded.' : undefined;
}

function listed(...values: (string | number | undefined)[]): string {
  return values.filter((value) => value !== undefined).join(', ');
}
