import { voterOf } from '@gatehouse/approvals';
import { admits, type Quota } from '@gatehouse/config';
import type { Connection } from '@gatehouse/connections';
import { Coordination } from '@gatehouse/coordination';
import { codeSpan, derivedId, type Envelope, isAtLeast, type Notice, noticeOf } from '@gatehouse/core';
import { Store, type Verdict } from '@gatehouse/store';
import { countCall } from '@gatehouse/workspaces';
import { Injectable } from '@nestjs/common';
import type { Incoming, IncomingMessage } from './incoming.js';
import { accountOf } from './principals.js';

export const HOUR_MS = 3600_000;
const LATE_AFTER_MS = 60_000;
const MINUTES_OF_BACKLOG = 10;
// What someone with no right to an answer can make us send. Where a reply costs money or can loop, far less.
const TO_STRANGERS = {
  free: { each: 10, all: 200, windowMs: HOUR_MS },
  costly: { each: 2, all: 20, windowMs: 24 * HOUR_MS },
};

// A clock that is ahead would wipe the count of all that came before.
const asCounted = ({ id, event, receivedAt }: Envelope) => ({
  id,
  writtenAt: Math.min(event.sentAt ?? Infinity, receivedAt),
});

/** How a command is written on this connection. */
export const commandOn = (connection: Connection, words: string): string => codeSpan(connection.commandOf(words));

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
    if (envelope.mirrored || envelope.outreach) return undefined;
    if (!connection) return this.refusalOfCaller(incoming);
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

  private async refusalOfCaller({ envelope, workspace }: Incoming): Promise<Verdict | undefined> {
    const quota = workspace.bot.exposures.get(envelope.connection)?.quota;
    const isOver = quota && (await this.countAgainst(quota, envelope.connection, envelope)) !== 'within';
    return isOver ? { outcome: 'over_quota' } : undefined;
  }

  private async refuse(incoming: Incoming, connection: Connection): Promise<Verdict> {
    const { envelope, workspace } = incoming;
    const { sender } = envelope.event;
    const { file, allowFrom, channelType } = connection.config;
    const asStranger = accountOf(incoming) ? 'unlinked' : 'notAllowed';
    const reason = !sender.user ? asStranger : sender.user.role ? 'readOnly' : 'notMember';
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

  private async count({ envelope, workspace }: Incoming, quota: Quota) {
    const { id, user } = envelope.event.sender;
    const sender = `${envelope.connection}:${id}`;
    const use = await this.countAgainst(quota, sender, envelope);
    if (use !== 'within' || !user) return use;

    const message = asCounted(envelope);
    const call = { ...message, isChange: true };
    if ((await countCall(this.coordination, workspace.bot.agent.limits, user.id, call)) === 'within') return 'within';
    // The first call over the limit may have come from another device, where this chat saw nothing of it.
    const isFirstHere = (await this.coordination.rateLimits.countMessage(`told:${sender}`, message, 1)) === 'within';
    return isFirstHere ? 'first_over' : 'over';
  }

  private async countAgainst({ messagesPerMinute, messagesPerHour }: Quota, who: string, envelope: Envelope) {
    const { rateLimits } = this.coordination;
    const message = asCounted(envelope);
    // Someone who can set their own clock could spread any flood over the past, so what is late is also counted as it comes.
    if (envelope.receivedAt - message.writtenAt > LATE_AFTER_MS) {
      const arrival = { id: envelope.id, writtenAt: envelope.receivedAt };
      const late = await rateLimits.countMessage(
        `late:${who}`,
        arrival,
        messagesPerMinute * MINUTES_OF_BACKLOG,
        HOUR_MS,
      );
      if (late !== 'within') return late;
    }
    // The longer window first, so that one who is over it hears so once, and not each minute.
    const hourly = messagesPerHour && (await rateLimits.countMessage(who, message, messagesPerHour, HOUR_MS));
    return hourly && hourly !== 'within' ? hourly : rateLimits.countMessage(who, message, messagesPerMinute);
  }
}
