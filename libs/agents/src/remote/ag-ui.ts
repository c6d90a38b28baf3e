import { type AgentSubscriber, HttpAgent, type Interrupt, type Message, type ResumeEntry } from '@ag-ui/client';
import type { RemoteConfig } from '@gatehouse/config';
import { isObject, type Json, parseJson } from '@gatehouse/core';
import { messagesOf } from './ag-ui-messages.js';
import { brokeOff, failure, lostRun, reported } from './failures.js';
import { type Pause, type Protocol, type Run, UNNAMED } from './protocol.js';
import type { Recorder } from './recorder.js';
import type { Wire } from './wire.js';

type Place = { state: Json };

const MAX_STATE_CHARACTERS = 1_000_000;

const textOf = (content: unknown) => (typeof content === 'string' ? content : JSON.stringify(content ?? ''));

function restate(out: Recorder, messages: Message[]): void {
  const own = messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);
  for (const message of own) {
    if (message.role === 'tool') out.result(message.toolCallId, textOf(message.content), { remoteId: message.id });
    if (message.role !== 'assistant') continue;
    out.write(message.id, message.content ?? '');
    for (const call of message.toolCalls ?? []) out.call(message.id, { id: call.id, ...call.function });
  }
  out.keepOnly(own.map(({ id }) => id));
}

/** We keep the history. A run lasts as long as its connection, so dropping that is the only way to stop one. */
export class AgUi implements Protocol<Place> {
  constructor(
    private readonly config: RemoteConfig,
    private readonly wire: Wire,
  ) {}

  async follow(run: Run<Place>): Promise<Pause[]> {
    const { note, place, out } = run;
    const hasApproved = note.answers.some((pause) => pause.kind === 'approval' && pause.approved);
    if (run.isTakenOver && (out.hasTools || hasApproved)) throw lostRun();

    const agent = new HttpAgent({
      url: this.config.url,
      fetch: this.wire.fetchUntil(run.signal),
      threadId: run.conversation,
      initialMessages: messagesOf(out.startOver(), note.answers),
      initialState: place.state ?? {},
    });
    const resume = [
      ...note.answers.map((pause) => this.answerTo(pause)),
      ...(note.remoteId ? [] : note.dropped).map(({ id }): ResumeEntry => ({ interruptId: id, status: 'cancelled' })),
    ];
    const interrupts = await new Promise<Interrupt[]>((resolve, reject) => {
      const parameters = {
        runId: note.id,
        forwardedProps: { gatehouse: run.caller },
        ...(resume.length > 0 && { resume }),
      };
      agent.runAgent(parameters, this.subscriber(run, resolve, reject)).then(() => reject(brokeOff()), reject);
    });
    place.state = JSON.stringify(agent.state ?? {}).length <= MAX_STATE_CHARACTERS ? (agent.state as Json) : undefined;
    return interrupts.map((interrupt) => this.pauseOf(interrupt, out));
  }

  /** The protocol has no request that is not a run, so this sends one that is not valid. */
  async probe(signal: AbortSignal): Promise<string> {
    const headers = { 'content-type': 'application/json', accept: 'text/event-stream' };
    const response = await this.wire.send(this.config.url, { method: 'POST', headers, body: '{}', signal });
    if (![400, 422, 500].includes(response.status)) await this.wire.check(response);
    await response.body?.cancel();
    return `It is reached, and answers an empty request with ${response.status}. No run was tried.`;
  }

  private subscriber(
    run: Run<Place>,
    finish: (interrupts: Interrupt[]) => void,
    fail: (error: unknown) => void,
  ): AgentSubscriber {
    const { out, note, usage } = run;
    const fromOthers = new Set<string>();
    // The client prints what a subscriber throws, and goes on.
    const on =
      <Heard>(hear: (heard: Heard) => unknown) =>
      async (heard: Heard) => {
        try {
          run.heard();
          await hear(heard);
        } catch (error) {
          fail(error);
        }
      };
    return {
      onEvent: on(async () => {
        if (note.remoteId) return;
        note.remoteId = note.id;
        // The agent has closed its interrupts, and would refuse a second word on them.
        if (note.answers.length + note.dropped.length > 0) await run.save();
      }),
      onTextMessageStartEvent: on(({ event }) => {
        if ((event.role ?? 'assistant') !== 'assistant' || event.subagentRunId) fromOthers.add(event.messageId);
      }),
      onTextMessageContentEvent: on(
        ({ event }) => fromOthers.has(event.messageId) || out.append(event.messageId, event.delta),
      ),
      onReasoningMessageContentEvent: on(({ event }) => out.think(event.delta)),
      onToolCallStartEvent: on(({ event: { toolCallId: id, toolCallName: name, parentMessageId } }) => {
        const messageId = parentMessageId && !out.isEarlier(parentMessageId) ? parentMessageId : id;
        return out.call(messageId, { id, name, arguments: '' }) && run.save();
      }),
      onToolCallEndEvent: on(({ event: { toolCallId: id }, toolCallName: name, toolCallArgs }) =>
        out.call(id, { id, name, arguments: JSON.stringify(toolCallArgs) }),
      ),
      onToolCallResultEvent: on(({ event }) =>
        out.result(event.toolCallId, textOf(event.content), { remoteId: event.messageId }),
      ),
      onMessagesSnapshotEvent: on(({ event }) => {
        restate(out, event.messages);
        return out.hasTools && run.save();
      }),
      onRunErrorEvent: on(({ event }) => fail(reported(event.message))),
      onRunFinishedEvent: on(({ event: { outcome, result, usage: used = [] } }) => {
        for (const { inputTokens = 0, outputTokens = 0 } of used) {
          usage.inputTokens += inputTokens;
          usage.outputTokens += outputTokens;
        }
        if (outcome?.type === 'cancelled') throw failure('cancelled its run');
        if (!out.hasText && typeof result === 'string') out.write(note.id, result);
        finish(outcome?.type === 'interrupt' ? outcome.interrupts : []);
      }),
      onRunFailed({ error }) {
        fail(error);
        return { stopPropagation: true } as object;
      },
    };
  }

  private pauseOf(
    { id, reason, message, toolCallId, responseSchema, metadata, expiresAt }: Interrupt,
    out: Recorder,
  ): Pause {
    const call = out.callOf(toolCallId);
    const pause = { id, callId: toolCallId, expiresAt: Date.parse(expiresAt ?? '') || undefined };
    const fields = Object.keys(isObject(responseSchema?.properties) ? responseSchema.properties : {});
    const asksForInput = /input|question|clarif/i.test(reason);
    const asksForApproval = toolCallId || /tool|approv|confirm/i.test(reason) || fields.includes('approved');
    if (message && (asksForInput || (!asksForApproval && this.config.textPauses !== 'approval')))
      return { ...pause, kind: 'question', text: message, form: fields.length === 1 ? fields[0] : undefined };
    const input = (call && parseJson(call.arguments)) ?? { message: message ?? reason, ...metadata };
    return { ...pause, kind: 'approval', tool: call?.name ?? UNNAMED, input: input as Json };
  }

  private answerTo(pause: Pause): ResumeEntry {
    const entry = { interruptId: pause.id, status: 'resolved' as const };
    if ((pause.expiresAt ?? Infinity) <= Date.now()) return { ...entry, status: 'cancelled' };
    if (pause.kind === 'question')
      return { ...entry, payload: pause.form ? { [pause.form]: pause.answer } : pause.answer };
    const { approve, reject } = this.config.resume ?? { approve: { approved: true }, reject: { approved: false } };
    return { ...entry, payload: pause.approved ? approve : reject };
  }
}
