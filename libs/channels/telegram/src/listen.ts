import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ChannelContext,
  ChannelFailure,
  type InboundEvent,
  type Intake,
  type Log,
  messageOf,
  SEND_TIMEOUT_MS,
} from '@gatehouse/core';
import type { Update } from '@grammyjs/types';
import type { Settings } from './descriptor.js';
import { parseUpdate } from './parse.js';
import type { Bot } from './text.js';
import type { BotApi } from './transport.js';

// Under the 30 s after which many proxies cut an idle request.
const LONG_POLL_SECONDS = 25;
const AT_ONCE_MS = 1000;
const ALLOWED_UPDATES = ['message', 'callback_query'] as const;

export async function listen(api: BotApi, context: ChannelContext<Settings>, intake: Intake): Promise<void> {
  try {
    await pollForever(api, context, intake);
  } catch (error) {
    if (!intake.signal.aborted) throw error;
  }
}

async function pollForever(api: BotApi, { settings, log }: ChannelContext<Settings>, intake: Intake): Promise<never> {
  const { signal } = intake;
  const bot = await api('getMe', {}, { signal });
  let offset: number | undefined;

  // The first poll does not wait, so that we soon know whether polling works.
  for (let timeout = 0; ; timeout = LONG_POLL_SECONDS) {
    const startedAt = performance.now();
    const updates = await poll(api, offset, timeout, signal);
    intake.healthy();

    const events = parseBatch(bot, updates, log);
    if (events.length > 0) await intake.store(events);
    // The next poll's offset is the acknowledgement. No older one is kept: after a quiet week, ids may start lower.
    const last = updates.at(-1);
    offset = last && last.update_id + 1;
    answerPresses(api, updates, log);

    if (!last && timeout > 0 && performance.now() - startedAt < AT_ONCE_MS) {
      await sleep(settings.pollIntervalSeconds * 1000, undefined, { signal });
    }
  }
}

async function poll(api: BotApi, offset: number | undefined, timeout: number, signal: AbortSignal): Promise<Update[]> {
  const updates = await api(
    'getUpdates',
    { offset, timeout, allowed_updates: ALLOWED_UPDATES },
    { signal, timeoutMs: timeout * 1000 + SEND_TIMEOUT_MS },
  );
  if (!Array.isArray(updates)) throw new ChannelFailure('retry', 'Telegram answered getUpdates with no list');
  // One with no id can be neither deduplicated nor acknowledged.
  return updates.filter((update: Update | null) => Number.isInteger(update?.update_id));
}

function parseBatch(bot: Bot, updates: Update[], log: Log): InboundEvent[] {
  const events: InboundEvent[] = [];
  for (const update of updates) {
    try {
      const event = parseUpdate(bot, update);
      if (event) events.push(event);
    } catch (error) {
      log.warn({ updateId: update.update_id, cause: messageOf(error) }, 'Skipped a malformed Telegram update');
    }
  }
  return events;
}

/** Only stops the spinner on the button, so nothing waits for it. */
function answerPresses(api: BotApi, updates: Update[], log: Log): void {
  for (const { callback_query: press } of updates) {
    if (!press) continue;
    api('answerCallbackQuery', { callback_query_id: press.id }).catch((error: unknown) =>
      log.debug({ cause: messageOf(error) }, 'Could not answer a button press'),
    );
  }
}
