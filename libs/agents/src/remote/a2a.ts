import {
  type AgentCard,
  type Part,
  Role,
  type SendMessageRequest,
  type StreamResponse,
  type Task,
  TaskState,
  type TaskStatus,
} from '@a2a-js/sdk';
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import type { RemoteConfig } from '@gatehouse/config';
import { codeFence, type Json, pause as sleep } from '@gatehouse/core';
import { dataIn, PAUSED, type Place, TaskReader, textIn } from './a2a-task.js';
import { brokeOff, failure, lostRun, reported } from './failures.js';
import { type Pause, type Protocol, type Run, UNNAMED } from './protocol.js';
import { toolNamedIn } from './tool-name.js';
import type { Wire } from './wire.js';

const CARD_KEPT_MS = 60_000;
const POLL_EVERY_MS = 1000;

const partOf = (value: unknown): Part => ({
  content: typeof value === 'string' ? { $case: 'text', value } : { $case: 'data', value },
  metadata: undefined,
  filename: '',
  mediaType: '',
});
const whole = (value: Task): StreamResponse => ({ payload: { $case: 'task', value } });

/** The agent keeps the history, by context. A task outlives its connection, so a successor rejoins it. */
export class A2a implements Protocol<Place> {
  private kept?: { card: AgentCard; at: number };

  constructor(
    private readonly config: RemoteConfig,
    private readonly wire: Wire,
  ) {}

  async follow(run: Run<Place>): Promise<Pause[]> {
    const { note, place, out } = run;
    if (note.answers.length === 0 && !note.remoteId) {
      // With no task's id there is nothing to ask about, and the agent may be at work.
      if (run.isTakenOver) throw lostRun();
      place.taskId = place.shown = undefined;
    }
    const client = await this.connect(run.signal);
    const reader = new TaskReader(run);
    if (!run.isTakenOver || !(note.remoteId || (await this.hasMessage(client, run))))
      await this.send(client, run, reader);
    if (!reader.end) await this.rejoin(client, run, reader);

    const { state, message } = reader.end as TaskStatus;
    const parts = message?.parts ?? [];
    const text = textIn(parts);
    if (PAUSED.includes(state)) {
      place.shown = reader.lengths;
      return [this.pauseOf(message?.messageId || note.id, state, parts)];
    }
    place.taskId = place.shown = undefined;
    if (state === TaskState.TASK_STATE_CANCELED) throw failure('cancelled its task', text);
    if (state !== TaskState.TASK_STATE_COMPLETED && !(state === TaskState.TASK_STATE_REJECTED && text))
      throw reported(text);
    const data = [...reader.results, ...dataIn(parts)].map((each) => codeFence(JSON.stringify(each, null, 2), 'json'));
    if (!out.hasSaid(text)) out.write(note.id, text);
    if (!out.hasText) out.write(note.id, data.join('\n') || reader.progress);
    return [];
  }

  async cancel({ place, signal }: Pick<Run<Place>, 'place' | 'signal'>): Promise<void> {
    if (place.taskId)
      await (await this.connect(signal)).cancelTask({ tenant: '', id: place.taskId, metadata: undefined });
  }

  async probe(signal: AbortSignal): Promise<string> {
    await this.connect(signal);
    return `Its card names it ${this.kept?.card.name}. It ${this.streams ? 'streams' : 'does not stream'}.`;
  }

  private get streams(): boolean {
    return this.kept?.card.capabilities?.streaming === true;
  }

  private async connect(signal: AbortSignal): Promise<Client> {
    const options = { fetchImpl: this.wire.fetchUntil(signal), legacyCompat: { enabled: true } };
    if (!this.kept || performance.now() - this.kept.at > CARD_KEPT_MS) {
      const { url } = this.config;
      const resolver = new DefaultAgentCardResolver(options);
      const card = await (url.endsWith('.json')
        ? resolver.resolve(url, '')
        : resolver.resolve(url.replace(/\/?$/, '/')));
      const offered = card.supportedInterfaces ?? [];
      const supportedInterfaces = offered.filter((each) => URL.parse(each.url)?.origin === new URL(url).origin);
      if (offered[0] && supportedInterfaces.length === 0) this.wire.checkOrigin(offered[0].url);
      if (supportedInterfaces.length === 0) throw failure('has a card that names no endpoint');
      this.kept = { card: { ...card, supportedInterfaces }, at: performance.now() };
    }
    const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
    // Without streaming, asking for the task at once is what makes it known to a successor.
    return new ClientFactory({ transports, clientConfig: { polling: true } }).createFromAgentCard(this.kept.card);
  }

  private async hasMessage(client: Client, { place, note }: Run<Place>): Promise<boolean> {
    const { history, status } = await client.getTask({ tenant: '', id: place.taskId ?? '' });
    const isStillPaused =
      status &&
      PAUSED.includes(status.state) &&
      (status.message?.messageId ?? note.answers[0]?.id) === note.answers[0]?.id;
    return !isStillPaused || history.some(({ messageId }) => messageId === note.id);
  }

  private async send(client: Client, run: Run<Place>, reader: TaskReader): Promise<void> {
    const { note, place } = run;
    const [answered] = note.answers;
    const metadata = { gatehouse: run.caller };
    const request: SendMessageRequest = {
      tenant: '',
      configuration: undefined,
      metadata,
      message: {
        messageId: note.id,
        contextId: place.contextId ?? '',
        taskId: place.taskId ?? '',
        role: Role.ROLE_USER,
        parts: [partOf(answered ? this.answerTo(answered) : run.message)],
        metadata,
        extensions: [],
        referenceTaskIds: [],
      },
    };
    if (this.streams) return this.listen(client.sendMessageStream(request), run, reader, true);
    const result = await client.sendMessage(request);
    run.heard();
    await reader.read('messageId' in result ? { payload: { $case: 'message', value: result } } : whole(result), true);
  }

  /** A stream that breaks is no failure once the task is known. */
  private async listen(
    events: AsyncIterable<StreamResponse>,
    run: Run<Place>,
    reader: TaskReader,
    isOpening: boolean,
  ): Promise<void> {
    const stream = events[Symbol.asyncIterator]();
    for (let isFirst = true; !reader.end; isFirst = false) {
      const next = await stream.next().catch((error: unknown) => {
        if (isOpening && !run.note.remoteId) throw error;
      });
      if (!next || next.done) return;
      // A subscription opens with the task as it stands, which is no sign of work.
      if (isOpening || !isFirst) run.heard();
      run.signal.throwIfAborted();
      await reader.read(next.value, isOpening && isFirst);
    }
  }

  private async rejoin(client: Client, run: Run<Place>, reader: TaskReader): Promise<void> {
    const { taskId: id } = run.place;
    if (!id) throw brokeOff();
    for (let last = ''; ; await sleep(POLL_EVERY_MS, run.signal)) {
      const task = await client.getTask({ tenant: '', id });
      const now = JSON.stringify([task.status, task.artifacts]);
      if (now !== last) run.heard();
      last = now;
      await reader.read(whole(task));
      if (!reader.end && this.streams)
        await this.listen(client.resubscribeTask({ tenant: '', id }), run, reader, false);
      if (reader.end) return;
    }
  }

  private pauseOf(id: string, state: TaskState, parts: Part[]): Pause {
    const { resume, textPauses = resume ? 'approval' : 'question' } = this.config;
    const [text, data] = [textIn(parts).trim(), dataIn(parts)[0]];
    if (state === TaskState.TASK_STATE_AUTH_REQUIRED || (!data && textPauses === 'question')) {
      if (!text) throw failure('paused, and did not say what it needs');
      return { id, kind: 'question', text };
    }
    const input = { message: text || undefined, ...data } as Json;
    return { id, kind: 'approval', tool: toolNamedIn(data) ?? UNNAMED, input };
  }

  private answerTo(pause: Pause): unknown {
    if (pause.kind === 'question') return pause.answer;
    const { approve, reject } = this.config.resume ?? { approve: 'approve', reject: 'reject' };
    return pause.approved ? approve : reject;
  }
}
