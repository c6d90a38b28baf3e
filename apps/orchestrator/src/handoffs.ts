import { groupsOf, nameOf, voterOf } from '@gatehouse/approvals';
import { Bus } from '@gatehouse/bus';
import type { Bot } from '@gatehouse/config';
import { Coordination, keepSweeping } from '@gatehouse/coordination';
import {
  BadInput,
  codeSpan,
  derivedId,
  escapeMarkdown,
  type HandoffAction,
  handoffButton,
  isAtLeast,
  localNameOf,
  type Notice,
  noticeOf,
} from '@gatehouse/core';
import { type DueHandoff, type NewDelivery, noticeTo, Store, type Verdict } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { handBack, resolveAddress, takeOver, Workspaces } from '@gatehouse/workspaces';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Gate, mayStartWork } from './gate.js';
import type { Incoming } from './incoming.js';

function linkTo({ agent: { publicUrl }, workspace }: Bot, threadId: string): string {
  return publicUrl ? `${publicUrl}/open/workspaces/${workspace}/channels/${threadId}` : codeSpan(threadId);
}

/** A member, or someone whom a staff connection knows. A button's value may be forged, so having one proves nothing. */
function isStaff(incoming: Incoming): boolean {
  const { envelope, connection, workspace } = incoming;
  const { sender, replyTo } = envelope.event;
  if (isAtLeast(sender.user?.role, 'member')) return true;
  if (connection?.audienceOf(replyTo) !== 'staff') return false;
  return mayStartWork(incoming) || groupsOf(workspace.bot, voterOf(workspace.bot, connection.name, sender)).length > 0;
}

/** Calls staff to threads that wait for them, takes their presses, and gives back threads that they have left. */
@Injectable()
export class Handoffs implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly workspaces: Workspaces,
    private readonly gate: Gate,
    readonly store: Store,
    readonly bus: Bus,
    readonly coordination: Coordination,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    void keepSweeping(() => this.sweep(), this.stopping.signal, this.log);
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  async press(incoming: Incoming, { action, threadId }: { action: HandoffAction; threadId: string }): Promise<Verdict> {
    const { envelope, workspace } = incoming;
    const { bot } = workspace;
    const { notices } = bot.agent;
    // A press that is delivered again must not undo a later one.
    if (await this.store.messages.fateOf(envelope.id)) return { outcome: 'command' };
    if (!isStaff(incoming) || !(await this.store.conversations.find(workspace.id, threadId)))
      return { outcome: 'command', notice: await this.gate.sparingly(incoming, noticeOf(notices, 'handoffForbidden')) };

    const actor = voterOf(bot, envelope.connection, envelope.event.sender);
    if (action === 'pause') await takeOver(this, bot, { threadId, takenBy: actor.name });
    else await handBack(this, threadId);
    const entry = { workspace: workspace.id, actor, action: `thread.${action}`, subject: threadId };
    await this.store.audit.record({ id: derivedId('handoff', envelope.id), ...entry });

    const values = { name: nameOf(actor), conversation: linkTo(bot, threadId) };
    const notice: Notice =
      action === 'pause'
        ? { ...noticeOf(notices, 'handoffTaken', values), buttons: [handoffButton('resume', threadId)] }
        : noticeOf(notices, 'handoffReturned', values);
    return { outcome: 'command', notice };
  }

  private async sweep(): Promise<undefined> {
    for (const due of await this.store.handoffs.due()) {
      if (due.isOver) {
        await handBack(this, due.threadId, { answer: true, onlyIfOver: true });
        continue;
      }
      const call = await this.callFor(due);
      await this.store.handoffs.call(due, call ? [call] : []);
      if (call) this.bus.wakeEgress(call.connection, call.threadId);
    }
  }

  private async callFor({
    workspace,
    threadId,
    connection,
    sender,
    reason,
  }: DueHandoff): Promise<NewDelivery | undefined> {
    const bot = (await this.workspaces.get(workspace))?.bot;
    const sendTo = bot?.agent.handoff?.sendTo;
    if (!bot || !sendTo) return undefined;
    const { connections } = this.workspaces;
    const to = await resolveAddress({ connections, store: this.store }, workspace, sendTo).catch((error: unknown) => {
      if (!(error instanceof BadInput)) throw error;
      this.log.error({ thread: threadId }, `Staff could not be called to a thread. ${error.message}`);
    });
    if (!to) return undefined;
    const notice = noticeOf(bot.agent.notices, 'handoffCall', {
      name: nameOf(sender ?? { name: 'Someone' }),
      connection: escapeMarkdown(localNameOf(connection)),
      reason: escapeMarkdown(reason ?? ''),
      conversation: linkTo(bot, threadId),
    });
    const buttons = [handoffButton('pause', threadId), handoffButton('resume', threadId)];
    return noticeTo({ connection: to.connection, threadId: to.threadId, address: to.address }, { ...notice, buttons });
  }
}
