import { execFileSync } from 'node:child_process';
import { decide, Desk } from '@gatehouse/approvals';
import { Bus } from '@gatehouse/bus';
import type { Bot } from '@gatehouse/config';
import { messageOf, pause, TERMINAL } from '@gatehouse/core';
import { Logger } from '@gatehouse/telemetry';
import type { INestApplication } from '@nestjs/common';
import { askDecision, operatorOf } from './ask-decision.js';
import { Lines } from './lines.js';

const LOOK_EVERY_MS = 5000;

/** The terminal decides where a `cli` entry says so, and where tools have no channel at all. */
export function asksInTerminal({ connections, toolFiles, mcpServers }: Bot): boolean {
  if (connections.size === 0) return toolFiles.length + mcpServers.size > 0;
  return [...connections.values()].some(({ channelType }) => channelType.descriptor.asksInTerminal);
}

/** A background job that reads its terminal is stopped, and the whole bot with it. */
function mayReadInput(): boolean {
  if (!process.stdin.isTTY) return true;
  try {
    const [foreground, own] = execFileSync('ps', ['-o', 'tpgid=', '-o', 'pgid=', '-p', String(process.pid)])
      .toString()
      .trim()
      .split(/\s+/);
    return foreground === own;
  } catch {
    return false;
  }
}

/** Asks the operator about each open request, oldest first, for as long as there is input. */
export async function approveInTerminal(nest: INestApplication, stop: AbortSignal): Promise<void> {
  const [desk, bus, log] = [nest.get(Desk), nest.get(Bus), nest.get(Logger)];
  const voter = operatorOf(desk.bot);
  const asked = new Set<string>();
  let lines: Lines | undefined;
  let news = new AbortController();
  bus.requestsChanged.listen(() => news.abort());
  stop.addEventListener('abort', () => lines?.close());

  async function askAboutNext(): Promise<boolean> {
    // `gatehouse chat` asks about its own.
    const open = await desk.store.approvals.open(
      { workspaceId: desk.bot.workspace, connection: { not: TERMINAL } },
      asked.size + 1,
    );
    for (const code of asked) if (!open.some((approval) => approval.code === code)) asked.delete(code);
    const approval = open.find(({ code }) => !asked.has(code));
    if (!approval || !mayReadInput()) return false;
    asked.add(approval.code);
    lines ??= new Lines(() => process.kill(process.pid, 'SIGINT'));
    const choice = await askDecision(desk, lines, approval, stop);
    const result = choice && (await decide(desk, { id: approval.id }, { ...choice, voter }));
    if (result) console.log(result.notice?.text ?? `${approval.code}: ${choice.decision}.`);
    return true;
  }

  while (!stop.aborted && !lines?.hasEnded) {
    news = new AbortController();
    try {
      if (await askAboutNext()) continue;
    } catch (error) {
      if (!stop.aborted) log.warn({ error: messageOf(error) }, 'The terminal could not ask for a decision');
    }
    await pause(LOOK_EVERY_MS, news.signal);
  }
  if (!stop.aborted) log.info({}, 'The terminal has no input. Decide requests with "gatehouse approvals".');
}
