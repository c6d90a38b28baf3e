import type { Attachment } from '@gatehouse/core';
import type { Message } from '@grammyjs/types';

// An animation is also given as a document.
const FILES = ['document', 'voice', 'audio', 'video', 'video_note', 'animation'] as const;
const USUAL_NAMES: Partial<Record<(typeof FILES)[number], string>> = {
  voice: 'voice.ogg',
  video: 'video.mp4',
  video_note: 'video.mp4',
};
const UNREADABLE = ['live_photo', 'paid_media', 'story', 'game', 'checklist', 'rich_message'] as const;

interface TelegramFile {
  file_id: string;
  file_size?: number;
  file_name?: string;
  mime_type?: string;
}

function attachmentOf(file: TelegramFile, usualName?: string): Attachment {
  return { name: file.file_name ?? usualName, type: file.mime_type, size: file.file_size, ref: file.file_id };
}

/** A message has one at most: an album is several messages. */
export function attachmentsOf(message: Message): Attachment[] | undefined {
  const [largest] = Array.from(message.photo ?? []).sort((a, b) => b.width - a.width);
  if (largest) return [attachmentOf({ ...largest, mime_type: 'image/jpeg' }, 'photo.jpg')];
  for (const kind of FILES) if (message[kind]) return [attachmentOf(message[kind], USUAL_NAMES[kind])];
  const unreadable = UNREADABLE.find((kind) => kind in message);
  return unreadable && [{ name: unreadable.replace('_', ' ') }];
}

/** Words for what is neither text nor a file. */
export function describeContent({ sticker, location, venue, contact, poll, dice }: Message): string {
  const said = (what: string, ...facts: (string | number | undefined)[]) =>
    `[${[what, facts.filter((fact) => fact !== undefined).join(', ')].filter(Boolean).join(': ')}]`;
  if (sticker) return said('Sticker', sticker.emoji);
  if (location) return said('Location', location.latitude, location.longitude, venue?.title, venue?.address);
  if (contact) return said('Contact', contact.first_name, contact.last_name, contact.phone_number);
  if (poll) return said('Poll', poll.question, ...poll.options.map(({ text }) => text));
  return dice ? said('Dice', dice.emoji, dice.value) : '';
}
