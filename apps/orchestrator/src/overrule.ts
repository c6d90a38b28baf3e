import { noticeOf } from '@gatehouse/core';
import type { Overdraft, ThreadLoad, Verdict } from '@gatehouse/store';
import type { IncomingMessage } from './incoming.js';

/** What a handoff, or a budget that is used up, makes of a message. Nothing where neither matters. */
export function overrule(
  { envelope, workspace, connection }: IncomingMessage,
  settled: Verdict | undefined,
  { isPaused }: ThreadLoad,
  overdraft: Overdraft | undefined,
): Verdict | undefined {
  if (isPaused && (!settled || settled.outcome === 'empty')) return { outcome: 'paused' };
  if (!overdraft) return undefined;
  // A program waits for every outcome.
  const isAwaited = connection?.config.channelType.descriptor.trustsSecretHolder ?? envelope.caller !== undefined;
  if (settled) return overdraft.isMute && !isAwaited ? { ...settled, notice: undefined } : undefined;
  const isTold = isAwaited || !(overdraft.isTold || overdraft.isMute);
  return { outcome: 'over_budget', notice: isTold ? noticeOf(workspace.bot.agent.notices, 'overBudget') : undefined };
}
