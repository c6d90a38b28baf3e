import { INBOUND_PATTERN } from '@gatehouse/bus';
import { BadInput, type Envelope, ENVELOPE_VERSION, messageOf, parseJson, workspaceOf } from '@gatehouse/core';
import { isBadData, Store } from '@gatehouse/store';
import { Logger, observer } from '@gatehouse/telemetry';
import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { Admission } from './admission.js';

/** The event itself is at fault, so that no retry can help. */
const isPoison = (error: unknown) => isBadData(error) || error instanceof BadInput;

/** Only what is used before Postgres has its say. Ingress did the validating. */
function isWhole(envelope: Envelope | undefined): envelope is Envelope {
  const event = envelope?.event;
  if (!envelope || typeof event?.sender?.id !== 'string' || !event.thread) return false;
  if (typeof envelope.connection !== 'string' || workspaceOf(envelope.connection) !== envelope.workspace) return false;
  const content = { message: 'text', press: 'value', bounce: 'key', stop: 'platformId' }[event.kind];
  return typeof Reflect.get(event, content) === 'string' && Number.isFinite(event.sentAt ?? envelope.receivedAt);
}

function envelopeIn(line: string): Envelope {
  const envelope = parseJson(line) as Envelope | undefined;
  // It waits in the stream until an upgraded replica takes the partition.
  if (envelope && envelope.version > ENVELOPE_VERSION)
    throw new Error('An event comes from a later release than this one');
  if (!isWhole(envelope)) throw new BadInput('The event is not an envelope that this release wrote');
  return envelope;
}

@Controller()
export class InboundController {
  constructor(
    private readonly admission: Admission,
    private readonly store: Store,
    private readonly log: Logger,
  ) {}

  /** The transport acknowledges once this resolves, and otherwise calls again. Every step is safe to repeat. */
  @EventPattern(INBOUND_PATTERN)
  async receive(lines: string[]): Promise<void> {
    try {
      await this.admission.admit(lines.map(envelopeIn));
    } catch (error) {
      if (!isPoison(error)) throw error;
      if (lines.length > 1) for (const line of lines) await this.receive([line]);
      else await this.setAside(lines.join(), messageOf(error));
    }
  }

  private async setAside(line: string, reason: string): Promise<void> {
    await this.store.messages.setAside(line, reason);
    observer?.eventSetAside();
    this.log.error({ reason }, 'An event could not be stored as a message, and was set aside');
    try {
      await this.admission.admitAsFailed(envelopeIn(line));
    } catch (error) {
      // Too damaged to say where a notice would go.
      if (!isPoison(error)) throw error;
    }
  }
}
