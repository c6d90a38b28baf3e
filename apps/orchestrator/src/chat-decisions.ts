import { type Choice, choiceInButton, choiceInReply, choiceInText, decide, voterOf } from '@gatehouse/approvals';
import { Coordination } from '@gatehouse/coordination';
import { derivedId, type Envelope, type Notice, noticeOf, workspaceOf } from '@gatehouse/core';
import { type Approval, Store, type Verdict } from '@gatehouse/store';
import { Injectable } from '@nestjs/common';
import { Gate, HOUR_MS, mayStartWork } from './gate.js';
import type { Incoming } from './incoming.js';

const REFUSALS = 10;
const MINUTE_MS = 60_000;
const CLOCK_SLACK_MS = 1500;
const CODES_LISTED = 20;

/** A reply to a request is about that request, whether or not it can be read as a decision. */
type Reading = Choice | { decision?: undefined; code: string };

export function choiceIn({ event, caller, mirrored }: Envelope): Reading | undefined {
  if (caller || mirrored) return undefined;
  if (event.kind === 'press') return choiceInButton(event.value);
  if (event.kind !== 'message' || event.command) return undefined;
  if (!event.answers) return choiceInText(event.text);
  const choice = choiceInReply(event.text);
  return { ...choice, code: choice?.code ?? event.answers };
}

const codesOf = (requests: Approval[]) => ({
  codes: requests
    .slice(0, CODES_LISTED)
    .map(({ code }) => code)
    .join(', '),
});

/** Decisions that people press or type, on any channel. An approver need not be someone who may talk to the agent. */
@Injectable()
export class ChatDecisions {
  constructor(
    private readonly gate: Gate,
    private readonly store: Store,
    private readonly coordination: Coordination,
  ) {}

  /** Nothing when the words turn out to be about no request, and so are for the agent. */
  async decide(incoming: Incoming, choice: Reading): Promise<Verdict | undefined> {
    const { envelope, workspace } = incoming;
    // A program passes on what anyone writes, and decides by a route of its own.
    if (incoming.connection?.config.channelType.descriptor.trustsSecretHolder) return undefined;
    const { id, connection, event, threadId } = envelope;
    const { notices } = workspace.bot.agent;
    // A message that is delivered again must not meet a request that has opened since.
    if (await this.store.messages.fateOf(id)) return { outcome: 'decision' };

    const meant = await this.requestsMeantBy(envelope, choice);
    const [request] = meant;
    // "cancel B2B order" is talk, unless there is something to decide.
    const hasMoreWords = choice.decision !== undefined && choice.reason !== undefined;
    if (!choice.code && (!request || request.outcome)) {
      const unseen = (await this.store.approvals.shownIn(threadId, new Date())).filter(({ outcome }) => !outcome);
      if (unseen.length > 0) return this.refuse(incoming, noticeOf(notices, 'decisionNeedsCode', codesOf(unseen)));
    }
    if (!request) {
      const shown = choice.code ? await this.shownHere(envelope) : [];
      const isKnownHere =
        event.kind !== 'message' || event.answers || shown.some(({ outcome }) => !outcome || !hasMoreWords);
      return isKnownHere ? this.turnAway(incoming, noticeOf(notices, 'decisionUnknown')) : undefined;
    }
    if (meant.length > 1) return this.refuse(incoming, noticeOf(notices, 'decisionAmbiguous', codesOf(meant)));

    if (!choice.decision) {
      // Once the request is closed, a reply to it is ordinary talk.
      const choices = request.decisions.join(', ');
      return request.outcome ? undefined : this.refuse(incoming, noticeOf(notices, 'decisionUnclear', { choices }));
    }

    const isShownHere = request.prompts.some((prompt) => prompt.threadId === threadId);
    const isOwnRepeat = request.votes.some(({ messageId }) => messageId === id);
    if (request.outcome && hasMoreWords && !isShownHere && !isOwnRepeat) return undefined;

    const voter = voterOf(workspace.bot, connection, event.sender);
    const result = await decide(
      workspace.desk,
      { id: request.id },
      { ...choice, code: request.code, voter, messageId: id },
    );
    if (result.accepted) {
      const { outcome, code } = result.approval;
      // Where the request is shown, it is replaced by its outcome.
      const told = outcome && !isShownHere ? workspace.desk.prompts.outcomeOf(code, outcome, [voter]) : undefined;
      return { outcome: 'decision', notice: result.notice ?? told };
    }
    if (result.status !== 403) return this.refuse(incoming, result.notice);
    // Elsewhere, whoever may not decide learns nothing, and words that only look like a code reach the agent.
    if (!isShownHere && !(event.kind === 'press' && mayStartWork(incoming))) return undefined;
    await this.store.audit.record({
      id: derivedId('refused-decision', id),
      workspace: workspace.id,
      actor: voter,
      action: 'approval.refuse',
      subject: request.id,
      details: { decision: choice.decision, code: request.code },
    });
    return this.turnAway(incoming, result.notice);
  }

  private async requestsMeantBy(envelope: Envelope, { code }: Reading): Promise<Approval[]> {
    if (code) {
      const request = await this.store.approvals.find({ code });
      return request && workspaceOf(request.connection) === envelope.workspace ? [request] : [];
    }
    const shown = await this.shownHere(envelope);
    const [last] = shown;
    // Once the talk has moved on from a closed request, "cancel" is a word like any other.
    const hasMovedOn = last?.outcome && (await this.store.messages.hasQuestionsSince(envelope.threadId, last.askedAt));
    return hasMovedOn ? [] : shown;
  }

  /** Only what was there when they wrote. A platform's clock may be a little behind, and counts whole seconds. */
  private shownHere({ threadId, receivedAt, event }: Envelope): Promise<Approval[]> {
    return this.store.approvals.shownIn(
      threadId,
      new Date(Math.min(receivedAt, (event.sentAt ?? Infinity) + CLOCK_SLACK_MS)),
    );
  }

  /** For someone who has not shown that they are an approver. If they may not talk either, they are a stranger. */
  private async turnAway(incoming: Incoming, notice: Notice): Promise<Verdict> {
    if (mayStartWork(incoming)) return this.refuse(incoming, notice);
    return { outcome: 'decision', notice: await this.gate.sparingly(incoming, notice) };
  }

  /** Says why, but not so often that a button could flood a chat, or an auto-responder keep a loop going. */
  private async refuse({ envelope, connection }: Incoming, notice: Notice): Promise<Verdict> {
    const use = await this.coordination.rateLimits.countMessage(
      `refusals:${envelope.connection}:${envelope.event.sender.id}`,
      { id: envelope.id, writtenAt: envelope.receivedAt },
      REFUSALS,
      connection?.config.channelType.descriptor.messagesPerHour ? HOUR_MS : MINUTE_MS,
    );
    return { outcome: 'decision', notice: use === 'within' ? notice : undefined };
  }
}
