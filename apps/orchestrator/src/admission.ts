import { Bus } from '@gatehouse/bus';
import { sessionOf } from '@gatehouse/config';
import { Coordination } from '@gatehouse/coordination';
import { type Bounce, type Envelope, escapeMarkdown, handoffInButton, noticeOf } from '@gatehouse/core';
import { type Arrival, Store, type Verdict } from '@gatehouse/store';
import { observer } from '@gatehouse/telemetry';
import { Injectable } from '@nestjs/common';
import { ChatDecisions, choiceIn } from './chat-decisions.js';
import { commandIn, Commands } from './commands.js';
import { Gate } from './gate.js';
import { Handoffs } from './handoffs.js';
import { asMessage, type Incoming, type IncomingMessage } from './incoming.js';
import { overrule } from './overrule.js';
import { applyPolicy } from './policy.js';
import { Principals } from './principals.js';

const isQuestion = (envelope: Envelope) =>
  envelope.outreach !== undefined || (envelope.event.kind === 'message' && !choiceIn(envelope) && !commandIn(envelope));

/** Stores messages with their outcomes, and only then wakes whoever must act on them. */
@Injectable()
export class Admission {
  constructor(
    private readonly principals: Principals,
    private readonly gate: Gate,
    private readonly decisions: ChatDecisions,
    private readonly commands: Commands,
    private readonly handoffs: Handoffs,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly coordination: Coordination,
  ) {}

  /** In order. What is no question is acted on alone, since it may change who the next sender is. */
  async admit(envelopes: Envelope[]): Promise<void> {
    let questions: Envelope[] = [];
    for (const envelope of envelopes) {
      if (isQuestion(envelope)) {
        questions.push(envelope);
        continue;
      }
      await this.admitQuestions(await this.meantForUs(questions));
      questions = [];
      for (const incoming of await this.meantForUs([envelope])) {
        const act = () => this.actOn(incoming);
        await (observer?.act(incoming.envelope, act) ?? act());
      }
    }
    await this.admitQuestions(await this.meantForUs(questions));
  }

  /** Records a message without its content, and tells its sender that it failed. */
  async admitAsFailed(envelope: Envelope): Promise<void> {
    for (const incoming of await this.principals.resolve([{ ...envelope, caller: envelope.caller && {} }])) {
      const failed = { outcome: 'failed', notice: noticeOf(incoming.workspace.bot.agent.notices, 'failed') } as const;
      const message = asMessage(incoming);
      await this.storeAndWake([this.arrivalOf(message, (await this.gate.refusalOf(message)) ?? failed)]);
    }
  }

  /** Talk with no mention counts only in a thread that the agent is in. The rest is stored nowhere. */
  private async meantForUs(envelopes: Envelope[]): Promise<Incoming[]> {
    if (envelopes.length === 0) return [];
    const all = await this.principals.resolve(envelopes);
    const isDoubtful = ({ envelope: { event }, connection }: Incoming) =>
      event.kind === 'message' && event.addressed === 'ifJoined' && connection?.config.requireMention !== false;
    if (!all.some(isDoubtful)) return all;
    const joined = await this.store.messages.joined(all.filter(isDoubtful).map(({ envelope }) => envelope.threadId));
    return all.filter((each) =>
      isDoubtful(each) ? joined.has(each.envelope.threadId) : joined.add(each.envelope.threadId),
    );
  }

  private async actOn(incoming: Incoming): Promise<void> {
    const { envelope } = incoming;
    if (envelope.event.kind === 'bounce') return this.noteBounce(incoming, envelope.event);
    const handoff = envelope.event.kind === 'press' && handoffInButton(envelope.event.value);
    if (handoff)
      return this.storeAndWake([this.arrivalOf(asMessage(incoming), await this.handoffs.press(incoming, handoff))]);
    const choice = choiceIn(envelope);
    const command = choice?.decision ? undefined : commandIn(envelope);
    if (command) {
      // A link code is never stored.
      const record = asMessage(incoming, command.verb === 'link' ? '/link' : undefined);
      return this.storeAndWake([this.arrivalOf(record, await this.commands.run(incoming, command))]);
    }
    const verdict = choice && (await this.decisions.decide(incoming, choice));
    if (verdict) await this.storeAndWake([this.arrivalOf(asMessage(incoming), verdict)]);
    else if (envelope.event.kind === 'message') await this.admitQuestions([incoming]);
  }

  private async noteBounce({ envelope, connection }: Incoming, { key, reason }: Bounce): Promise<void> {
    const isNews = await this.store.deliveries.bounce(envelope.connection, key, reason);
    if (!isNews) return;
    observer?.undelivered(envelope.connection, 'bounced');
    connection?.log.error({ delivery: key, error: reason }, 'The platform took a reply, and could not deliver it');
  }

  private async admitQuestions(questions: Incoming[]): Promise<void> {
    const arrivals = (questions as IncomingMessage[]).map(async (each) =>
      this.arrivalOf(each, await this.gate.refusalOf(each)),
    );
    await this.storeAndWake(await Promise.all(arrivals));
  }

  private arrivalOf(incoming: IncomingMessage, settled: Verdict | undefined): Arrival {
    const { envelope, connection } = incoming;
    const { bot } = incoming.workspace;
    const { mirrored, outreach, event } = envelope;
    const { notices } = bot.agent;
    const session = sessionOf(bot, envelope.connection);
    const arrival = {
      envelope,
      provider: mirrored || outreach ? undefined : connection?.config.type,
      depthOfInterest: session.maxQueueDepth,
    };
    // No policy turns away what we ourselves begin.
    if (outreach && !settled) {
      const notice = noticeOf(notices, 'sent', { text: event.text });
      return { ...arrival, judge: () => (outreach === 'ask' ? { outcome: 'accepted' } : { outcome: 'sent', notice }) };
    }
    if (settled || !mirrored)
      return {
        ...arrival,
        budget: (connection?.config ?? bot.exposures.get(envelope.connection))?.quota,
        judge: (load, overdraft) =>
          overrule(incoming, settled, load, overdraft) ?? settled ?? applyPolicy(session, load, envelope, notices),
      };

    // What a member writes here is shown in the thread whatever the agent does, and what comes from a platform never is.
    const notice = noticeOf(notices, 'mirrored', { name: escapeMarkdown(event.sender.name), text: event.text });
    return {
      ...arrival,
      judge: ({ isPaused }) => {
        if (isPaused) return { outcome: 'said', notice, speaker: `${event.sender.name} (staff)` };
        return { outcome: mirrored.toAgent ? 'accepted' : 'said', notice };
      },
    };
  }

  private async storeAndWake(arrivals: Arrival[]): Promise<void> {
    if (arrivals.length === 0) return;
    const admit = () => this.store.messages.admit(arrivals);
    const verdicts = await (observer?.admit(arrivals, admit) ?? admit());
    arrivals.forEach(({ envelope }, index) => this.wake(envelope, verdicts[index]));
  }

  private wake(envelope: Envelope, verdict: Verdict | undefined): void {
    // A message with no verdict was stored before, perhaps by a replica that died before it woke anyone.
    if (!verdict || verdict.outcome === 'accepted') {
      if (verdict?.interrupts) this.bus.interrupts.send(verdict.interrupts);
      this.coordination.turnQueue.wake(envelope.threadId);
    } else if (envelope.caller) {
      this.bus.progressOf(envelope.id).send({ type: 'settled' });
    }
    if (verdict?.notice && !envelope.caller) this.bus.wakeEgress(envelope.connection, envelope.threadId);
  }
}
