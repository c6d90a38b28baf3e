import type { RemoteConfig } from '@gatehouse/config';
import { isObject, pause as sleep } from '@gatehouse/core';
import { Client, type Message } from '@langchain/langgraph-sdk';
import { failure, reported } from './failures.js';
import { pausesOf, resumeOf } from './langgraph-pauses.js';
import type { Pause, Protocol, Run, RunNote } from './protocol.js';
import { OUTCOME_UNKNOWN, type Recorder } from './recorder.js';
import type { Wire } from './wire.js';

/** The last message that an earlier run has accounted for. */
type Place = { after: string };

// In `updates` a message is as its node wrote it, perhaps with no type and no id.
const STREAM_MODES = ['messages-tuple' as const, 'values' as const];
const FROM_THE_START = '-1';
const REJOIN_AFTER_MS = 1000;

const isAtWork = ({ status }: { status: string }) => status === 'pending' || status === 'running';
const messagesIn = (values: unknown): Message[] =>
  isObject(values) ? ([values.messages].flat().filter(isObject) as Message[]) : [];
const textOf = ({ content }: Partial<Message>): string =>
  typeof content === 'string'
    ? content
    : (content ?? []).map((block) => (block.type === 'text' ? block.text : '')).join('');

/** Gives whether it holds a new tool call. */
function record(out: Recorder, message: Message): boolean {
  const { id } = message;
  if (message.type === 'tool')
    out.result(message.tool_call_id, textOf(message), { isError: message.status === 'error', remoteId: id });
  if (message.type !== 'ai' || !id) return false;
  out.write(id, textOf(message));
  const calls = (message.tool_calls ?? []).map(({ id: callId, name, args }, index) =>
    out.call(id, { id: callId ?? `${id}:${index}`, name, arguments: JSON.stringify(args) }),
  );
  return calls.includes(true);
}

/** The server keeps the history, by thread. A run outlives its connection, so a successor rejoins it. */
export class LangGraph implements Protocol<Place> {
  private readonly assistantId: string;

  constructor(
    private readonly config: RemoteConfig,
    private readonly wire: Wire,
  ) {
    this.assistantId = config.assistantId ?? 'agent';
  }

  async follow(run: Run<Place>): Promise<Pause[]> {
    const { note, conversation } = run;
    const client = this.clientUntil(run.signal);
    if (!note.remoteId) {
      // Reading a thread that is not there would fail.
      if (run.isTakenOver || note.followsBreak)
        await client.threads.create({ threadId: conversation, ifExists: 'do_nothing' });
      note.remoteId =
        (run.isTakenOver && (await this.find(client, conversation, note))) || (await this.create(client, run));
      await run.save();
    }
    const status = await this.join(client, run, note.remoteId);
    const pauses = await this.conclude(client, run);
    if (status === 'interrupted' && pauses.length === 0) throw failure('cancelled its run');
    return pauses;
  }

  async cancel({
    conversation,
    note,
    signal,
  }: Pick<Run<Place>, 'conversation' | 'signal'> & { note?: RunNote }): Promise<void> {
    const client = this.clientUntil(signal);
    const id = note && (note.remoteId ?? (await this.find(client, conversation, note)));
    // It waits, so that the thread is free for the next turn.
    if (id && isAtWork(await client.runs.get(conversation, id))) await client.runs.cancel(conversation, id, true);
  }

  async probe(signal: AbortSignal): Promise<string> {
    const { assistants } = this.clientUntil(signal);
    const { assistantId } = this;
    const isId = /^[\da-f-]{36}$/i.test(assistantId);
    const [found] = isId
      ? [await assistants.get(assistantId)]
      : await assistants.search({ graphId: assistantId, limit: 1 });
    if (!found?.graph_id)
      throw failure(`has no assistant "${assistantId}"`, 'Set assistantId to the name of its graph.');
    return `It serves the graph ${found.graph_id}.`;
  }

  /** With no `apiKey: null`, the client would send one from the environment. */
  private clientUntil(signal: AbortSignal): Client {
    return new Client({
      apiUrl: this.config.url,
      apiKey: null,
      callerOptions: { fetch: this.wire.fetchUntil(signal), maxRetries: 0 },
    });
  }

  private async find(client: Client, conversation: string, note: RunNote): Promise<string | undefined> {
    const runs = await client.runs.list(conversation, { limit: 100 });
    return runs.find(({ metadata }) => metadata?.gatehouse_run === note.id)?.run_id;
  }

  private async create(client: Client, run: Run<Place>): Promise<string> {
    const { note, conversation } = run;
    const closing = note.followsBreak ? await this.missingResults(client, conversation) : [];
    const { run_id: id } = await client.runs.create(conversation, this.assistantId, {
      ...(note.answers.length > 0
        ? { command: { resume: resumeOf(note.answers, this.config) } }
        : { input: { messages: [...closing, { type: 'human', id: note.id, content: run.message }] } }),
      config: { configurable: { gatehouse: run.caller } },
      metadata: { gatehouse_run: note.id },
      streamMode: STREAM_MODES,
      streamResumable: true,
      multitaskStrategy: 'reject',
      ifNotExists: 'create',
    });
    if (typeof id !== 'string') throw new Error('The run has no id.');
    return id;
  }

  /** A model refuses a conversation in which a call has no result, as one has after a stop or an expiry. */
  private async missingResults(client: Client, conversation: string): Promise<Message[]> {
    const messages = messagesIn((await client.threads.getState(conversation)).values);
    const last = messages.findLast(({ type }) => type !== 'tool');
    return (last?.type === 'ai' ? (last.tool_calls ?? []) : [])
      .filter(({ id }) => !messages.some((each) => each.type === 'tool' && each.tool_call_id === id))
      .map(({ id = '', name }) => ({
        type: 'tool',
        tool_call_id: id,
        name,
        content: OUTCOME_UNKNOWN,
        status: 'error',
      }));
  }

  private async join(client: Client, run: Run<Place>, id: string): Promise<'success' | 'interrupted'> {
    const { out, signal, conversation } = run;
    let lastEventId = FROM_THE_START;
    let error: string | undefined;
    for (;;) {
      for await (const part of client.runs.joinStream(conversation, id, { lastEventId, signal })) {
        run.heard();
        lastEventId = part.id ?? lastEventId;
        const { event, data } = part as { event: string; data: unknown };
        if (event === 'error') error = JSON.stringify(data);
        const [chunk] = event === 'messages' ? (data as Message[]) : [];
        if (chunk?.id && ['ai', 'AIMessageChunk'].includes(chunk.type)) out.append(chunk.id, textOf(chunk));
        const messages = event === 'values' ? this.newIn(messagesIn(data), run) : [];
        if (messages.filter((message) => record(out, message)).length > 0) await run.save();
      }
      const found = await client.runs.get(conversation, id);
      if (found.status === 'success' || found.status === 'interrupted') return found.status;
      if (!isAtWork(found)) throw reported(error ?? found.status);
      await sleep(REJOIN_AFTER_MS, signal);
    }
  }

  private newIn(messages: Message[], { place }: Run<Place>): Message[] {
    return messages.slice(
      messages.findLastIndex(({ type, id }) => type === 'human' || (id !== undefined && id === place.after)) + 1,
    );
  }

  /** The thread's state has the last word: a stream may have had gaps, or the text of a model that only routes. */
  private async conclude(client: Client, run: Run<Place>): Promise<Pause[]> {
    const { out, place, usage } = run;
    const { values, tasks } = await client.threads.getState(run.conversation);
    run.heard();
    const messages = messagesIn(values);
    const own = this.newIn(messages, run);
    for (const message of own) {
      record(out, message);
      if (message.type !== 'ai') continue;
      usage.inputTokens += message.usage_metadata?.input_tokens ?? 0;
      usage.outputTokens += message.usage_metadata?.output_tokens ?? 0;
    }
    out.keepOnly(own.flatMap(({ id }) => id ?? []));
    place.after = messages.at(-1)?.id;

    const pauses = tasks
      .filter(({ result }) => !result)
      .flatMap(({ interrupts }) => interrupts.flatMap((each) => pausesOf(each, this.config)));
    const last = messages.findLast(({ type }) => type === 'ai');
    const calls = last?.type === 'ai' ? [...(last.tool_calls ?? [])] : [];
    return pauses.map((pause) => {
      const at = calls.findIndex(({ name }) => pause.kind === 'approval' && name === pause.tool);
      return { ...pause, callId: at < 0 ? undefined : calls.splice(at, 1)[0]?.id };
    });
  }
}
