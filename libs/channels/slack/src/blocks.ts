import type { Button, Outgoing, StreamChunk, TaskCard } from '@gatehouse/core';
import type { ActionsBlock, AnyChunk, KnownBlock, PlanBlock, TaskCardBlock } from '@slack/types';
import { clip, disarm } from './render.js';

const MAX_TASK_FIELD = 256;
const MAX_TASKS = 50;
const MAX_LABEL = 75;
// Counted in code points, each of which may be two units.
const STREAM_PIECE = /[^]{1,1900}/gu;

/** Starts the `action_id` of each button whose press is for us. */
export const DECISION_ACTION = 'decide:';

const STYLES: Partial<Record<Button['decision'], 'primary' | 'danger'>> = { approve: 'primary', reject: 'danger' };

const field = (text: string) => clip(disarm(text), MAX_TASK_FIELD);
const labelOf = (text: string) => ({ type: 'plain_text' as const, text: clip(text, MAX_LABEL) });

export function blocksOf({ text, card, buttons }: Pick<Outgoing, 'text' | 'card' | 'buttons'>): KnownBlock[] {
  const blocks: KnownBlock[] = [];
  if (card) blocks.push(planOf(card));
  if (text) blocks.push({ type: 'markdown', text });
  if (card?.link) blocks.push(linkTo(card.link));
  if (buttons?.length) blocks.push(actionsOf(buttons));
  return blocks;
}

function actionsOf(buttons: Button[]): ActionsBlock {
  return {
    type: 'actions',
    elements: buttons.map(({ label, value, decision }, index) => ({
      type: 'button',
      action_id: `${DECISION_ACTION}${index}`,
      text: labelOf(label),
      value,
      style: STYLES[decision],
    })),
  };
}

export function linkTo(url: string): ActionsBlock {
  return {
    type: 'actions',
    elements: [{ type: 'button', action_id: 'open', text: labelOf('Open in Gatehouse'), url }],
  };
}

function planOf({ title, rows }: TaskCard): PlanBlock {
  return { type: 'plan', title: field(title), tasks: rows.slice(-MAX_TASKS).map(taskOf) };
}

function taskOf({ id, title, status, detail }: TaskCard['rows'][number]): TaskCardBlock {
  const task: TaskCardBlock = { type: 'task_card', task_id: id, title: field(title), status };
  if (!detail) return task;
  const elements = [{ type: 'text' as const, text: field(detail) }];
  return { ...task, details: { type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] } };
}

/** What has changed in the card, and then the text. */
export function chunksOf({ text, card, shownCard }: StreamChunk): AnyChunk[] {
  const pieces = disarm(text).match(STREAM_PIECE) ?? [];
  const texts = pieces.map((piece): AnyChunk => ({ type: 'markdown_text', text: piece }));
  return card ? [...changesOf(card, shownCard), ...texts] : texts;
}

function changesOf(card: TaskCard, shown: TaskCard | undefined): AnyChunk[] {
  const changes: AnyChunk[] = card.title === shown?.title ? [] : [{ type: 'plan_update', title: field(card.title) }];
  for (const { id, title, status, detail } of card.rows) {
    const before = shown?.rows.find((row) => row.id === id);
    // Slack appends a row's details to those that it has, so they go once.
    const details = detail && !before?.detail ? field(detail) : undefined;
    if (details || title !== before?.title || status !== before.status) {
      changes.push({ type: 'task_update', id, title: field(title), status, details });
    }
  }
  return changes;
}
