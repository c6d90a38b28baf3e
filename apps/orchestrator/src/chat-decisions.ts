import { type Choice, choiceInButton, choiceInReply, choiceInText, decide, voterOf } from '@gatehouse/approvals';
import { Coordination } from '@gatehouse/coordination';
import { type Envelope, type Notice, noticeOf, workspaceOf } from '@gatehouse/core';
import { type Approval, Store, type Verdict } from '@gatehouse/store';
import { Injectable } from '@nestjs/common';
import { mayStartWork } from './gate.js';
import type { Incoming } from './incoming.js';

const REFUSALS_A_MINUTE = 10;
const CLOCK_SLACK_MS = 1500;
const CODES_LISTED = 20;

/** A reply to a request is about that request, whether or not it can be read as a decision. */
type Reading = Choice | { decision?: undefined; code: string };

export function choiceIn({ event, caller, mirrored }: Envelope): Reading | undefined {
  if (caller || mirrored) return undefined;
  if (event.kind === 'press') return choiceInButton(event.value);
  if (event.kind !== 'message' || event.command) return undefined;
  const code = event.answers;
  return code ? { ...choiceInReply(event.text), code } : choiceInText(event.text);
}

/** Decisions that people press or type, on any channel. An approver need not be someone who may talk to the agent. */
@Injectable()
export class ChatDecisions {
  constructor(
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
    if (!request) {
      const isKnownHere = event.kind === 'press' || (choice.code && (await this.shownHere(envelope)).length > 0);
      return isKnownHere ? this.refuse(envelope, noticeOf(notices, 'decisionUnknown')) : undefined;
    }
    if (meant.length > 1) {
      const codes = meant
        .slice(0, CODES_LISTED)
        .map(({ code }) => code)
        .join(', ');
      return this.refuse(envelope, noticeOf(notices, 'decisionAmbiguous', { codes }));
    }

    if (!choice.decision) {
      // Once the request is closed, a reply to it is ordinary talk.
      const choices = request.decisions.join(', ');
      return request.outcome ? undefined : this.refuse(envelope, noticeOf(notices, 'decisionUnclear', { choices }));
    }

    const voter = voterOf(workspace.bot, connection, event.sender);
    const result = await decide(
      workspace.desk,
      { id: request.id },
      { ...choice, code: request.code, voter, messageId: id },
    );
    if (result.accepted) return { outcome: 'decision', notice: result.notice };
    // Elsewhere, whoever may not decide learns nothing, and words that only look like a code reach the agent.
    const mayHear =
      request.prompts.some((prompt) => prompt.threadId === threadId) ||
      (event.kind === 'press' && mayStartWork(incoming));
    return mayHear || result.status !== 403 ? this.refuse(envelope, result.notice) : undefined;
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

  /** Says why, but not so often that pressing a button could flood a chat. */
  private async refuse({ id, connection, event, receivedAt }: Envelope, notice: Notice): Promise<Verdict> {
    const sender = `refusals:${connection}:${event.sender.id}`;
    const use = await this.coordination.rateLimits.countMessage(
      sender,
      { id, writtenAt: receivedAt },
      REFUSALS_A_MINUTE,
    );
    return { outcome: 'decision', notice: use === 'within' ? notice : undefined };
  }
}
