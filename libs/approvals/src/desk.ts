import type { Bus } from '@gatehouse/bus';
import type { Bot } from '@gatehouse/config';
import type { Connections } from '@gatehouse/connections';
import type { Coordination } from '@gatehouse/coordination';
import { derivedId, type Entry } from '@gatehouse/core';
import type { Approval, ApprovalChange, Store } from '@gatehouse/store';
import { Prompts } from './prompts.js';

const LAPSES_AT_ONCE = 4;

/** The turn that brings a request's outcome to a thread which went on without it. It begins by making the call again. */
function outcomeTurnOf({ id, code, tool, input }: Approval): ApprovalChange['outcomeTurn'] {
  const text = `[Not from the user] The request ${code} for approval of ${tool} has ended. Tell the user the outcome.`;
  const transcript: Entry[] = [
    { role: 'user', text },
    { role: 'assistant', text: '', toolCalls: [{ id: `call_${code}`, name: tool, arguments: input }] },
  ];
  return { id: derivedId('outcome', id), call: callKey(1, 0), text, transcript };
}

/** A call's place in a transcript. Its id will not do: a model may use one id twice in a turn. */
export const callKey = (entry: number, call: number): string => `${entry}.${call}`;

/** Where requests change, whoever asks for the change. */
export class Desk {
  readonly prompts: Prompts;

  constructor(
    readonly bot: Bot,
    readonly connections: Connections,
    readonly store: Store,
    private readonly bus: Bus,
    private readonly coordination: Coordination,
  ) {
    this.prompts = new Prompts(bot, connections);
  }

  /** Stores a change and wakes whoever must act on it. False when another change came first. */
  async apply(change: Omit<ApprovalChange, 'outcomeTurn'>): Promise<boolean> {
    const { approval, deliveries } = change;
    const outcomeTurn = approval.outcome && !approval.holdsThread ? outcomeTurnOf(approval) : undefined;
    if (!(await this.store.approvals.change({ ...change, outcomeTurn }))) return false;
    for (const { connection, threadId } of deliveries) this.bus.wakeEgress(connection, threadId);
    if (approval.outcome) this.coordination.turnQueue.wake(approval.threadId);
    this.bus.requestsChanged.send(true);
    return true;
  }

  /** Closes requests that nobody decided. One that is decided meanwhile stays decided. */
  async close(approvals: Approval[], outcome: 'expired' | 'void'): Promise<void> {
    const queue = approvals.values();
    const closeSome = async () => {
      for (const first of queue) {
        for (
          let open: Approval | undefined = first;
          open && !open.outcome;
          open = await this.store.approvals.find({ id: first.id })
        ) {
          const approval = { ...open, outcome };
          if (await this.apply({ approval, deliveries: this.prompts.closing(open, approval, outcome, []) })) break;
        }
      }
    };
    await Promise.all(Array.from({ length: LAPSES_AT_ONCE }, closeSome));
  }
}
