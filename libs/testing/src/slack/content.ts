import type { TaskCard } from '@gatehouse/core';
import type { AnyChunk, Button, KnownBlock, TaskCardBlock } from '@slack/types';
import type { Shown } from '../fake-platform.js';
import { Refusal } from './refusal.js';

export type Content = Omit<Shown, 'id'>;

const MAX_STREAM_BYTES = 11_000;
const STATUSES = ['pending', 'in_progress', 'complete', 'error'];

function check(isValid: unknown, code = 'invalid_blocks'): void {
  if (!isValid) throw new Refusal(code);
}

export const buttonsIn = (blocks: KnownBlock[]) =>
  blocks.flatMap((block) => (block.type === 'actions' ? (block.elements as Button[]) : []));

/** What people see of a message's blocks. */
export function contentOf(blocks: KnownBlock[], hasCards: boolean): Content {
  check(blocks.length <= 50);
  const content: Content = { text: '', buttons: [] };
  for (const block of blocks) {
    if (block.type === 'markdown') {
      check(block.text);
      content.text += block.text;
      check(content.text.length <= 12_000, 'msg_too_long');
    } else if (block.type === 'section') {
      check(block.text?.text && block.text.text.length <= 3000);
      content.text += block.text?.text;
    } else if (block.type === 'plan') {
      check(hasCards, 'feature_not_enabled');
      content.card = { title: block.title, rows: (block.tasks as TaskCardBlock[]).map(rowOf) };
    } else check(block.type === 'actions');
  }
  addButtons(content, blocks);
  return content;
}

export function addButtons(content: Content, blocks: KnownBlock[]): void {
  const buttons = buttonsIn(blocks);
  check(new Set(buttons.map(({ action_id }) => action_id)).size === buttons.length);
  for (const { text, value = '', url } of buttons) {
    check(text.text.length <= 75 && value.length <= 2000);
    if (!url) content.buttons.push({ label: text.text, value });
    else if (content.card) content.card.link = url;
  }
}

function rowOf({ task_id: id, title, status, details }: TaskCardBlock): TaskCard['rows'][number] {
  check(id && title && STATUSES.includes(status) && (!details || details.type === 'rich_text'));
  const section = details?.elements[0] as { elements: { text: string }[] } | undefined;
  return { id, title, status, ...(section && { detail: section.elements[0]?.text }) };
}

/** The content with the chunks added. A refusal changes nothing. */
export function withChunks(before: Content, chunks: AnyChunk[], hasCards: boolean): Content {
  const content = structuredClone(before);
  for (const chunk of chunks) {
    if (chunk.type === 'markdown_text') {
      check(chunk.text && chunk.text.isWellFormed(), 'invalid_chunks');
      content.text += chunk.text;
      continue;
    }
    check(hasCards, 'invalid_chunks');
    const card = (content.card ??= { title: '', rows: [] });
    if (chunk.type === 'plan_update') card.title = chunk.title;
    if (chunk.type !== 'task_update') continue;
    const { id, title, status, details = '' } = chunk;
    check(id && title && title.length <= 256 && details.length <= 256 && STATUSES.includes(status), 'invalid_chunks');
    const row = card.rows.find((each) => each.id === id);
    const detail = (row?.detail ?? '') + details;
    const changed = { id, title, status, ...(detail && { detail }) };
    if (row) Object.assign(row, changed);
    else card.rows.push(changed);
  }
  check(Buffer.byteLength(content.text + JSON.stringify(content.card ?? '')) <= MAX_STREAM_BYTES, 'msg_too_long');
  return content;
}
