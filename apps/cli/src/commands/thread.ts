import { fullNameOf, SetupError, threadIdOf } from '@gatehouse/core';
import { partsOf } from '@gatehouse/config';
import { z } from 'zod';
import { type AdminOptions, operate } from '../hosting/operator.js';
import { table } from '../table.js';

function conversationOf(thread: string, workspace: string): string {
  if (z.guid().safeParse(thread).success) return thread;
  if (!/^[\w.-]+:\S/.test(thread))
    throw new SetupError('Name a thread by its id, or as "<connection>:<key>": see "gatehouse thread list --all".');
  const [connection, key] = partsOf(thread);
  return threadIdOf(fullNameOf(workspace, connection), key);
}

export async function list(folder: string, options: AdminOptions & { all?: boolean }): Promise<void> {
  await using operator = await operate(folder, options);
  if (options.all) {
    const { items } = await operator.call('GET /workspaces/:workspace/conversations');
    const rows = items.map(({ id, connection, key, last }) => [
      id,
      `${connection}:${key}`,
      last.at,
      last.text.slice(0, 60),
    ]);
    return operator.print(items, table(['Thread', 'Key', 'Last message', ''], rows) || 'There is no thread.');
  }
  const { items } = await operator.call('GET /workspaces/:workspace/handoffs');
  const rows = items.map((each) => [
    each.conversation,
    `${each.connection}:${each.key}`,
    each.takenBy ?? 'nobody yet',
    each.resumesAt,
    each.reason ?? '',
  ]);
  operator.print(items, table(['Thread', 'Key', 'Taken by', 'Resumes', 'Reason'], rows) || 'No thread is paused.');
}

export async function pause(
  thread: string,
  folder: string,
  { reason, resumeAfter, ...options }: AdminOptions & { reason?: string; resumeAfter?: string },
): Promise<void> {
  const params = { conversation: conversationOf(thread, options.workspace) };
  await using operator = await operate(folder, options);
  const answer = await operator.call('POST /workspaces/:workspace/conversations/:conversation/pause', {
    params,
    body: { reason, resumeAfter },
  });
  operator.print(
    answer,
    `Paused. Unless staff write, the agent takes the thread back at ${answer.handoff?.resumesAt}.`,
  );
}

export async function resume(
  thread: string,
  folder: string,
  options: AdminOptions & { answer?: boolean },
): Promise<void> {
  const params = { conversation: conversationOf(thread, options.workspace) };
  await using operator = await operate(folder, options);
  const answer = await operator.call('POST /workspaces/:workspace/conversations/:conversation/resume', {
    params,
    body: { answer: options.answer },
  });
  operator.print(answer, 'The agent has the thread.');
}
