import { voterOf } from '@gatehouse/approvals';
import { admits } from '@gatehouse/config';
import type { Connection } from '@gatehouse/connections';
import { Coordination } from '@gatehouse/coordination';
import { codeSpan, derivedId, isAtLeast, type Notice, noticeOf } from '@gatehouse/core';
import { Store, type Verdict } from '@gatehouse/store';
import { countCall } from '@gatehouse/workspaces';
import { Injectable } from '@nestjs/common';
import type { Incoming, IncomingMessage } from './incoming.js';

const HOUR_MS = 3600_000;
// What someone with no right to an answer can make us send. Where a reply costs money or can loop, far less.
const TO_STRANGERS = {
  free: { each: 10, all: 200, windowMs: HOUR_MS },
  costly: { each: 2, all: 20, windowMs: 24 * HOUR_MS },
};

/** How a command is written on this connection. */
export const commandOn = ({ channel }: Connection, words: string): string =>
  codeSpan(`${channel.commandPrefix?.() ?? `${channel.keywordPrefix?.() ?? ''}/`}${words}`);

export function mayStartWork({ envelope: { event }, connection }: Incoming): boolean {
  return (
    connection !== undefined &&
    (isAtLeast(event.sender.user?.role, 'member') || admits(connection.config, event.sender))
  );
}

/** Decides who may speak, before any thread's policy is asked. */
@Injectable()
export class Gate {
  constructor(
    private readonly coordination: Coordination,
    private readonly store: Store,
  ) {}

  /** Nothing when the message may pass. */
  async refusalOf(incoming: IncomingMessage): Promise<Verdict | undefined> {
    const { envelope, connection, workspace } = incoming;
    if (!connection || envelope.mirrored) return undefined;
    if (!mayStartWork(incoming)) return this.refuse(incoming, connection);

    const { notices } = workspace.bot.agent;
    const use = connection.config.quota ? await this.count(incoming, connection.config.quota) : 'within';
    // One notice for each window, so that a flood draws no flood. A program waits for every outcome.
    const isTold = use === 'first_over' || connection.config.channelType.descriptor.trustsSecretHolder;
    if (use !== 'within') return { outcome: 'over_quota', notice: isTold ? noticeOf(notices, 'overQuota') : undefined };
    const { text, attachments } = envelope.event;
    return text.trim() === '' && !attachments?.length
      ? { outcome: 'empty', notice: noticeOf(notices, 'empty') }
      : undefined;
  }

  /** The notice, for as long as this sender, and strangers as a whole, have not drawn too many. */
  async sparingly({ envelope, connection }: Incoming, notice: Notice): Promise<Notice | undefined> {
    if (connection?.config.channelType.descriptor.trustsSecretHolder) return notice;
    const { rateLimits } = this.coordination;
    const { each, all, windowMs } =
      TO_STRANGERS[connection?.config.channelType.descriptor.messagesPerHour ? 'costly' : 'free'];
    const message = { id: envelope.id, writtenAt: envelope.receivedAt };
    const isWithin = async (who: string, limit: number) =>
      (await rateLimits.countMessage(`strangers:${envelope.connection}:${who}`, message, limit, windowMs)) === 'within';
    return (await isWithin(envelope.event.sender.id, each)) && (await isWithin('*', all)) ? notice : undefined;
  }

  private async refuse(incoming: Incoming, connection: Connection): Promise<Verdict> {
    const { envelope, workspace } = incoming;
    const { sender } = envelope.event;
    const { file, allowFrom, channelType } = connection.config;
    const reason = !sender.user ? 'unlinked' : sender.user.role ? 'readOnly' : 'notMember';
    if (!sender.user) {
      const line = `"allowFrom": [${[...allowFrom, sender.id].map((id) => JSON.stringify(id)).join(', ')}]`;
      const where = file ? `in ${file} and restart` : "in the connection's settings";
      connection.log.warn(
        { sender: sender.id, senderName: sender.name },
        `Refused a sender. To admit them, put this ${where}: ${line}`,
      );
    }
    const values = { provider: channelType.descriptor.displayName, command: commandOn(connection, 'link <code>') };
    const notice = await this.sparingly(incoming, noticeOf(workspace.bot.agent.notices, reason, values));
    const actor = voterOf(workspace.bot, connection.name, sender);
    const entry = {
      action: 'message.refuse',
      subject: envelope.threadId,
      details: { reason, connection: connection.name },
    };
    await this.store.audit.record({ id: derivedId('refusal', envelope.id), workspace: workspace.id, actor, ...entry });
    return { outcome: 'not_allowed', notice };
  }

  private async count({ envelope, workspace }: Incoming, quota: NonNullable<Connection['config']['quota']>) {
    const { id, connection, event, receivedAt } = envelope;
    const { user } = event.sender;
    const { rateLimits } = this.coordination;
    const message = { id, writtenAt: event.sentAt ?? receivedAt };
    const sender = `${connection}:${event.sender.id}`;
    // The longer window first, so that one who is over it hears so once, and not each minute.
    const hourly =
      quota.messagesPerHour && (await rateLimits.countMessage(sender, message, quota.messagesPerHour, HOUR_MS));
    const use =
      hourly && hourly !== 'within' ? hourly : await rateLimits.countMessage(sender, message, quota.messagesPerMinute);
    return use === 'within' && user
      ? countCall(this.coordination, workspace.bot.agent.limits, user.id, { ...message, isChange: true })
      : use;
  }
}
