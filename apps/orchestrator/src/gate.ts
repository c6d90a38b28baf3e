import { admits, Bot, type ConnectionConfig } from '@gatehouse/config';
import { Coordination } from '@gatehouse/coordination';
import { type Envelope, type InboundMessage, noticeOf } from '@gatehouse/core';
import type { Verdict } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Injectable } from '@nestjs/common';

const HOUR_MS = 3600_000;

/** Decides who may speak, before any thread's policy is asked. */
@Injectable()
export class Gate {
  constructor(
    private readonly bot: Bot,
    private readonly coordination: Coordination,
    private readonly log: Logger,
  ) {}

  /** Nothing when the message may pass. */
  async refusalOf(envelope: Envelope<InboundMessage>): Promise<Verdict | undefined> {
    if (envelope.caller) return undefined;
    const { connection, event } = envelope;
    const config = this.bot.connections.get(connection);
    if (!config) return { outcome: 'unknown_connection' };
    if (!admits(config, event.sender)) return { outcome: 'not_allowed' };

    const { notices } = this.bot.agent;
    const use = config.quota ? await this.count(envelope, config.quota) : 'within';
    // One notice for each window: a flood must not draw a flood.
    if (use !== 'within')
      return { outcome: 'over_quota', notice: use === 'first_over' ? noticeOf(notices, 'overQuota') : undefined };
    return event.text.trim() === '' && !event.attachments?.length
      ? { outcome: 'empty', notice: noticeOf(notices, 'empty') }
      : undefined;
  }

  private async count({ id, connection, event, receivedAt }: Envelope, quota: NonNullable<ConnectionConfig['quota']>) {
    const { rateLimits } = this.coordination;
    const message = { id, writtenAt: event.sentAt ?? receivedAt };
    const sender = `${connection}:${event.sender.id}`;
    // The longer window first, so that one who is over it hears so once, and not each minute.
    const hourly =
      quota.messagesPerHour && (await rateLimits.countMessage(sender, message, quota.messagesPerHour, HOUR_MS));
    return hourly && hourly !== 'within' ? hourly : rateLimits.countMessage(sender, message, quota.messagesPerMinute);
  }

  /** Tells the operator of the refusals that the sender is not told of. */
  explain({ connection, event: { sender } }: Envelope, { outcome }: Verdict): void {
    if (outcome === 'unknown_connection') {
      this.log.warn({ connection }, "Refused a message for a connection that is not in this replica's folder");
    } else if (outcome === 'not_allowed') {
      const { file, allowFrom } = this.bot.connections.get(connection) as ConnectionConfig;
      const line = `"allowFrom": [${[...allowFrom, sender.id].map((id) => JSON.stringify(id)).join(', ')}]`;
      this.log.warn(
        { connection, sender: sender.id, senderName: sender.name },
        `Refused a sender. To admit them, put this in ${file} and restart: ${line}`,
      );
    }
  }
}
