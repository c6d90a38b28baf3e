import { admits, Bot, type ConnectionConfig } from '@gatehouse/config';
import { Coordination } from '@gatehouse/coordination';
import { type Envelope, type InboundMessage, noticeOf } from '@gatehouse/core';
import type { Verdict } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Injectable } from '@nestjs/common';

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
    const { id, connection, event, receivedAt } = envelope;
    const config = this.bot.connections.get(connection);
    if (!config) return { outcome: 'unknown_connection' };
    if (!admits(config, event.sender)) return { outcome: 'not_allowed' };

    const { notices } = this.bot.agent;
    if (config.messagesPerMinute) {
      const message = { id, writtenAt: event.sentAt ?? receivedAt };
      const sender = `${connection}:${event.sender.id}`;
      const use = await this.coordination.rateLimits.countMessage(sender, message, config.messagesPerMinute);
      // One notice a minute: a flood must not draw a flood.
      if (use !== 'within')
        return { outcome: 'over_quota', notice: use === 'first_over' ? noticeOf(notices, 'overQuota') : undefined };
    }
    return event.text.trim() === '' ? { outcome: 'empty', notice: noticeOf(notices, 'empty') } : undefined;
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
