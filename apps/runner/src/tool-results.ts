import type { Entry, ToolCall, ToolEntry } from '@gatehouse/core';
import type { Approval } from '@gatehouse/store';

/** What the model reads in place of a result. */
export const NO_RESULT = {
  unknownTool: 'There is no such tool.',
  notJson: 'The arguments are not JSON.',
  invalid: (problem: string) => `The arguments are not valid, so the tool did not run: ${problem}`,
  unsettled:
    'The tool was started, but its outcome is unknown. It may have taken effect: do not call it again unasked.',
  stopped: 'The tool did not run: the turn ended first.',
  pending: 'The tool has not run yet: it waits for approval, and the outcome will follow. Do not call it again.',
  expired: 'The tool did not run: nobody approved it in time.',
  unavailable: 'The tool did not run: it was approved, but is not available now.',
  changed: 'The tool did not run: it has changed since approval was asked for.',
  rejected: ({ votes }: Approval) => {
    const reason = votes.at(-1)?.reason;
    return `The tool did not run: the request for approval was rejected.${reason ? ` Reason: ${reason}` : ''}`;
  },
};

/** The last step of a transcript, where it calls tools. */
export class Step {
  readonly position: number;
  readonly calls: ToolCall[];

  constructor(private readonly transcript: Entry[]) {
    this.position = transcript.findLastIndex(({ role }) => role === 'assistant');
    const entry = transcript[this.position];
    this.calls = (entry?.role === 'assistant' && entry.toolCalls) || [];
  }

  resultOf(call: ToolCall): ToolEntry | undefined {
    return this.transcript
      .slice(this.position)
      .find((entry): entry is ToolEntry => entry.role === 'tool' && entry.callId === call.id);
  }

  /** Results stand in the order of their calls, since some vendors match them by place. */
  record(call: ToolCall, result: Pick<ToolEntry, 'text' | 'isError' | 'unsettled' | 'files' | 'ran'>): void {
    const before = this.calls.slice(0, this.calls.indexOf(call)).filter((earlier) => this.resultOf(earlier)).length;
    const entry: ToolEntry = { role: 'tool', callId: call.id, name: call.name, ...result };
    this.transcript.splice(this.position + 1 + before, this.resultOf(call) ? 1 : 0, entry);
  }

  refuse(call: ToolCall, text: string): void {
    this.record(call, { text, isError: true });
  }

  /** No later model request may hold a call without a result. */
  closeOpenCalls(): void {
    for (const call of this.calls) if (!this.resultOf(call)) this.refuse(call, NO_RESULT.stopped);
  }
}
