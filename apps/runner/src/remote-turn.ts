import { draftRequest, needsApproval, type Requester, ruleFor } from '@gatehouse/approvals';
import {
  BETWEEN_STEPS,
  type JsonObject,
  type RemoteHost,
  type RemoteRequest,
  type RemoteVerdict,
} from '@gatehouse/core';
import type { Approval, ClaimedTurn } from '@gatehouse/store';
import type { RunnerTools } from './runner-tools.js';
import { AwaitsApproval, Cancelled } from './stops.js';

/** The runner's side of a turn with a remote agent. */
export class RemoteTurn implements RemoteHost {
  readonly turnId: string;
  private readonly requester: Requester;

  constructor(
    private readonly tools: RunnerTools,
    private readonly claimed: ClaimedTurn,
    readonly save: () => Promise<void>,
  ) {
    const { id, connection, threadId, question, replyTo } = claimed;
    this.turnId = id;
    this.requester = { connection, threadId, sender: question.sender, address: question.caller ? undefined : replyTo };
  }

  earlier(): Promise<JsonObject | undefined> {
    return this.tools.store.turns.remoteBefore(this.claimed);
  }

  async decide(requests: RemoteRequest[], tell: (text: string) => void): Promise<RemoteVerdict[]> {
    const { store, bot } = this.tools;
    const all = await store.database.persist(() => store.approvals.ofTurn(this.turnId));
    const stored = requests.map(({ key }) => all.find(({ call }) => call === key));
    if (stored.some((each) => each?.outcome === 'cancel')) throw new Cancelled('cancelled');

    const drafts: Approval[] = [];
    for (const request of requests.filter((_, index) => !stored[index])) drafts.push(...(await this.draft(request)));
    if (drafts.length > 0 || stored.some((each) => each?.outcome === null)) {
      const forOthers = drafts.filter(({ holdsThread }) => !holdsThread);
      const texts = forOthers.map(({ tool }) => ruleFor(bot, tool).waitingText ?? bot.agent.notices.waiting);
      if (texts.length > 0) tell([...new Set(texts)].join(BETWEEN_STEPS));
      // The agent's own conversation is paused, and a later turn would discard the request there.
      throw new AwaitsApproval(
        drafts.map((draft) => ({ ...draft, holdsThread: true })),
        true,
      );
    }
    if (stored.every((each) => each?.outcome === 'expired')) throw new Cancelled('approvalExpired');
    // One that was never stored is covered by a grant.
    return stored.map((each) => ({
      approved: !each || each.outcome?.startsWith('approve') === true,
      reason: each?.outcome === 'reject' ? each.votes.at(-1)?.reason : undefined,
    }));
  }

  private async draft({ key, tool: name, input, expiresAt = Infinity }: RemoteRequest): Promise<Approval[]> {
    const { desk, bot } = this.tools;
    const tool = { name, version: `remote:${bot.agent.remote?.url}`, input: {}, needsApproval: async () => true };
    if (!(await needsApproval(desk, this.requester, tool, input))) return [];
    const draft = await draftRequest(desk, this.requester, {
      turnId: this.turnId,
      call: key,
      tool,
      input: JSON.stringify(input),
    });
    // No protocol has a way to carry new arguments that every agent heeds.
    const decisions = new Set(draft.decisions.map((each) => (each === 'edit' ? 'approve' : each)));
    return [{ ...draft, decisions: [...decisions], expiresAt: new Date(Math.min(+draft.expiresAt, expiresAt)) }];
  }
}
