import { ActionButtons, ActionList, Body, Button, ListSection, Row, Text } from 'whatsapp-api-js/messages';
import type { Shown } from '../fake-platform.js';

type Some<Item> = [Item, ...Item[]];

export interface PostedMessage {
  messaging_product?: string;
  recipient_type?: string;
  to?: string;
  recipient?: string;
  type?: 'text' | 'interactive' | 'template' | 'image' | 'audio' | 'video' | 'document';
  biz_opaque_callback_data?: string;
  text?: { body: string };
  interactive?: {
    type: string;
    body: { text: string };
    action: {
      buttons?: { reply: { id: string; title: string } }[];
      button?: string;
      sections?: { rows: { id: string; title: string; description?: string }[] }[];
    };
  };
  template?: { name: string; language: { code: string } };
  image?: { id: string };
  audio?: { id: string; voice?: boolean };
  video?: { id: string };
  document?: { id: string; filename?: string };
  status?: string;
  message_id?: string;
}

/** What a person sees of a message. whatsapp-api-js throws where it breaks one of Meta's limits. */
export function contentOf({ text, interactive, template }: PostedMessage): Omit<Shown, 'id'> {
  if (template) return { text: `[template ${template.name}]`, buttons: [] };
  const body = interactive ? new Body(interactive.body.text).text : text && new Text(text.body).body;
  if (body?.trim() === '') throw new Error('The body is empty');
  if (!interactive) return { text: body ?? '', buttons: [] };

  const { buttons = [], button = '', sections = [] } = interactive.action;
  const rows = sections.flatMap((section) => section.rows);
  if (interactive.type === 'button') {
    new ActionButtons(...(buttons.map(({ reply }) => new Button(reply.id, reply.title)) as Some<Button>));
  } else {
    const checked = rows.map(({ id, title, description }) => new Row(id, title, description)) as Some<Row>;
    new ActionList(button, new ListSection(undefined, ...checked));
  }
  const choices = [...buttons.map(({ reply }) => reply), ...rows];
  return { text: interactive.body.text, buttons: choices.map(({ id, title }) => ({ label: title, value: id })) };
}
