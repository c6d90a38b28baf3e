import { type AssistantEntry, type Entry, saidIn, type ToolCall, type ToolEntry, type Turn } from '@gatehouse/core';
import { failure } from './failures.js';

const MAX_CHARACTERS = 1_000_000;
const MAX_ENTRIES = 2000;

export const OUTCOME_UNKNOWN = 'No result is known. It may not have run.';

export const stepsIn = (entries: Entry[]): AssistantEntry[] => entries.filter((entry) => entry.role === 'assistant');

/** Writes a run's output into the transcript. All is keyed by the agent's ids, so what is heard again is not doubled. */
export class Recorder {
  private readonly transcript: Entry[];
  private readonly earlier: Set<string | undefined>;
  /** The messages whose text this attempt has begun. */
  private readonly begun = new Set<string>();
  private shown: string;

  constructor(
    private readonly turn: Turn,
    private readonly from: number,
    private readonly resultCharacters: number,
  ) {
    this.transcript = turn.transcript;
    this.earlier = new Set(
      [...turn.history, ...stepsIn(turn.transcript).slice(0, from)].map(({ remoteId }) => remoteId),
    );
    this.shown = saidIn(this.transcript);
  }

  private get own(): AssistantEntry[] {
    return stepsIn(this.transcript).slice(this.from);
  }

  get hasText(): boolean {
    return saidIn(this.own) !== '';
  }

  get hasTools(): boolean {
    return this.own.some((entry) => entry.toolCalls);
  }

  hasSaid(text: string): boolean {
    return saidIn(this.own).includes(text.trim());
  }

  isEarlier(id: string): boolean {
    return this.earlier.has(id);
  }

  /** Drops what an earlier attempt recorded of a run that starts over, and gives the conversation without it. */
  startOver(): Entry[] {
    for (const entry of this.own) this.transcript.splice(this.transcript.indexOf(entry), 1);
    return [...this.turn.history, ...this.transcript];
  }

  append(id: string, text: string): void {
    if (text) this.write(id, (this.begun.has(id) ? (this.messageOf(id)?.text ?? '') : '') + text);
  }

  write(id: string, text: string): void {
    if (!text || this.isEarlier(id)) return;
    this.begun.add(id);
    (this.messageOf(id) ?? this.add(id)).text = text;
    const said = saidIn(this.transcript);
    if (said.length > MAX_CHARACTERS) throw failure('sent an answer that is too large');
    // What has been shown can only grow. The final reply has the right text in any case.
    if (said.length <= this.shown.length || !said.startsWith(this.shown)) return;
    this.turn.emit({ type: 'text', text: said.slice(this.shown.length) });
    this.shown = said;
  }

  think(text: string): void {
    if (text) this.turn.emit({ type: 'reasoning', text });
  }

  /** The agent has restated its messages, and text under any other id is no part of the answer. */
  keepOnly(ids: string[]): void {
    if (!ids.some((id) => this.messageOf(id)?.text)) return;
    for (const entry of this.own) if (!ids.includes(entry.remoteId ?? '')) entry.text = '';
  }

  callOf(id: string | undefined): ToolCall | undefined {
    return this.ownerOf(id)?.toolCalls?.find((call) => call.id === id);
  }

  /** Gives whether the call is new. */
  call(messageId: string, call: ToolCall): boolean {
    const known = this.callOf(call.id);
    if (known) known.arguments = call.arguments || known.arguments;
    if (known || this.isEarlier(messageId)) return false;
    ((this.messageOf(messageId) ?? this.add(messageId)).toolCalls ??= []).push(call);
    this.running(call.id);
    return true;
  }

  running(callId: string): void {
    this.record(callId, { text: OUTCOME_UNKNOWN, isError: true, unsettled: true }, 'running');
  }

  result(callId: string, text: string, { isError, remoteId }: Pick<ToolEntry, 'isError' | 'remoteId'> = {}): void {
    const kept = text.slice(0, this.resultCharacters).toWellFormed();
    this.record(callId, { text: kept, isError, remoteId }, isError ? 'failed' : 'done');
  }

  /** Whatever the agent made of it, a call that was not approved shows as not done. */
  refused(callId: string): void {
    const result = this.transcript.find((entry) => entry.role === 'tool' && entry.callId === callId);
    this.result(callId, result?.text ?? 'It was not approved.', { isError: true, remoteId: result?.remoteId });
  }

  /** After a pause, a call with no result is waiting. After the end, the agent has not told of its result. */
  close(isPaused: boolean): void {
    for (const entry of this.transcript.filter((each) => each.role === 'tool').filter((each) => each.unsettled)) {
      if (isPaused) this.transcript.splice(this.transcript.indexOf(entry), 1);
      else this.result(entry.callId, '');
    }
  }

  private record(
    callId: string,
    result: Omit<ToolEntry, 'role' | 'callId' | 'name'>,
    state: 'running' | 'done' | 'failed',
  ): void {
    const [owner, call] = [this.ownerOf(callId), this.callOf(callId)];
    if (!owner || !call) return;
    let at = this.transcript.indexOf(owner) + 1;
    let old = this.transcript[at];
    while (old?.role === 'tool' && old.callId !== callId) old = this.transcript[++at];
    this.transcript.splice(at, old?.role === 'tool' ? 1 : 0, { role: 'tool', callId, name: call.name, ...result });
    if (old?.role !== 'tool' || old.unsettled) this.turn.emit({ type: 'toolRun', id: callId, name: call.name, state });
  }

  private ownerOf(callId: string | undefined): AssistantEntry | undefined {
    return this.transcript.findLast(
      (entry): entry is AssistantEntry =>
        entry.role === 'assistant' && !!entry.toolCalls?.some(({ id }) => id === callId),
    );
  }

  private messageOf(id: string): AssistantEntry | undefined {
    return this.transcript.findLast(
      (entry): entry is AssistantEntry => entry.role === 'assistant' && entry.remoteId === id,
    );
  }

  private add(remoteId: string): AssistantEntry {
    if (this.transcript.length >= MAX_ENTRIES) throw failure('sent an answer that is too large');
    const entry: AssistantEntry = { role: 'assistant', text: '', remoteId };
    this.transcript.push(entry);
    return entry;
  }
}
