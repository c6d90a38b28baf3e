import { Bus } from '@gatehouse/bus';
import { Bot } from '@gatehouse/config';
import { Connections } from '@gatehouse/connections';
import { Coordination } from '@gatehouse/coordination';
import { type Bounce, type Envelope, type InboundMessage, noticeOf } from '@gatehouse/core';
import { type Arrival, Store, type Verdict } from '@gatehouse/store';
import { Injectable } from '@nestjs/common';
import { ChatDecisions, choiceIn } from './chat-decisions.js';
import { Gate } from './gate.js';
import { applyPolicy } from './policy.js';

type Inbound = Envelope<InboundMessage>;

/** A press is on record as the value of its button. */
function asMessage(envelope: Envelope): Inbound {
  const { event } = envelope;
  return {
    ...envelope,
    event:
      event.kind === 'message'
        ? event
        : { ...event, kind: 'message', text: event.kind === 'press' ? event.value : '', addressed: true },
  };
}

/** Stores messages with their outcomes, and only then wakes whoever must act on them. */
@Injectable()
export class Admission {
  constructor(
    private readonly bot: Bot,
    private readonly connections: Connections,
    private readonly gate: Gate,
    private readonly decisions: ChatDecisions,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly coordination: Coordination,
  ) {}

  /** In order. Whatever is not a question is acted on only once all before it are stored. */
  async admit(envelopes: Envelope[]): Promise<void> {
    let questions: Inbound[] = [];
    for (const envelope of await this.meantForUs(envelopes)) {
      const action = this.actionOn(envelope);
      if (action) {
        await this.admitQuestions(questions);
        questions = [];
      }
      const verdict = await action?.();
      if (verdict) await this.storeAndWake([this.arrivalOf(asMessage(envelope), verdict)]);
      else if (envelope.event.kind === 'message') questions.push(envelope as Inbound);
    }
    await this.admitQuestions(questions);
  }

  /** Talk with no mention counts only in a thread that the agent is in. The rest is stored nowhere. */
  private async meantForUs(envelopes: Envelope[]): Promise<Envelope[]> {
    const isDoubtful = ({ event, connection }: Envelope) =>
      event.kind === 'message' &&
      event.addressed === 'ifJoined' &&
      this.bot.connections.get(connection)?.requireMention !== false;
    if (!envelopes.some(isDoubtful)) return envelopes;
    const joined = await this.store.messages.joined(envelopes.filter(isDoubtful).map(({ threadId }) => threadId));
    return envelopes.filter((envelope) =>
      isDoubtful(envelope) ? joined.has(envelope.threadId) : joined.add(envelope.threadId),
    );
  }

  /** An action that gives no verdict leaves a message to the agent. */
  private actionOn(envelope: Envelope): (() => Promise<Verdict | undefined>) | undefined {
    const { event } = envelope;
    if (event.kind === 'bounce') return () => this.noteBounce(envelope.connection, event);
    if (event.kind === 'stop') return () => this.stopTurn(envelope);
    const choice = choiceIn(envelope);
    return choice && (() => this.decisions.decide(envelope, choice));
  }

  private async noteBounce(connection: string, { key, reason }: Bounce): Promise<undefined> {
    const isNews = await this.store.deliveries.bounce(connection, key, reason);
    if (isNews)
      this.connections
        .get(connection)
        ?.log.error({ delivery: key, error: reason }, 'The platform took a reply, and could not deliver it');
  }

  private async stopTurn({ id, threadId, receivedAt: askedAt, event }: Envelope): Promise<Verdict> {
    const isRepeat = await this.store.messages.fateOf(id);
    const turnId = isRepeat
      ? undefined
      : await this.store.turns.askToStop({ threadId, askedAt, senderId: event.sender.id });
    if (turnId) {
      this.bus.interrupts.send(turnId);
      this.coordination.turnQueue.wake(threadId);
    }
    return { outcome: 'command' };
  }

  private async admitQuestions(envelopes: Inbound[]): Promise<void> {
    const refusals = await Promise.all(envelopes.map((envelope) => this.gate.refusalOf(envelope)));
    await this.storeAndWake(envelopes.map((envelope, index) => this.arrivalOf(envelope, refusals[index])));
  }

  /** Records a message without its content, and tells its sender that it failed. */
  async admitAsFailed(failed: Envelope): Promise<void> {
    const envelope = asMessage(failed);
    const refusal = (await this.gate.refusalOf(envelope)) ?? {
      outcome: 'failed',
      notice: noticeOf(this.bot.agent.notices, 'failed'),
    };
    await this.storeAndWake([this.arrivalOf({ ...envelope, caller: envelope.caller && {} }, refusal)]);
  }

  private arrivalOf(envelope: Inbound, refusal: Verdict | undefined): Arrival {
    const { connections, exposures, agent } = this.bot;
    const { session } = connections.get(envelope.connection) ?? exposures.get(envelope.connection) ?? this.bot;
    return {
      envelope,
      depthOfInterest: session.maxQueueDepth,
      judge: (load) => refusal ?? applyPolicy(session, load, envelope, agent.notices),
    };
  }

  private async storeAndWake(arrivals: Arrival[]): Promise<void> {
    if (arrivals.length === 0) return;
    const verdicts = await this.store.messages.admit(arrivals);
    arrivals.forEach(({ envelope }, index) => this.wake(envelope, verdicts[index]));
  }

  private wake(envelope: Inbound, verdict: Verdict | undefined): void {
    // A message with no verdict was stored before, perhaps by a replica that died before it woke anyone.
    if (!verdict || verdict.outcome === 'accepted') {
      if (verdict?.interrupts) this.bus.interrupts.send(verdict.interrupts);
      this.coordination.turnQueue.wake(envelope.threadId);
    } else if (envelope.caller) {
      this.bus.progressOf(envelope.id).send({ type: 'settled' });
    } else {
      this.gate.explain(envelope, verdict);
    }
    if (verdict?.notice && !envelope.caller) this.bus.wakeEgress(envelope.connection, envelope.threadId);
  }
}
