import { type Artifact, type Message, type Part, type StreamResponse, TaskState, type TaskStatus } from '@a2a-js/sdk';
import { BETWEEN_STEPS, isObject } from '@gatehouse/core';
import type { Run } from './protocol.js';

export type Place = {
  contextId: string;
  /** The task that is open. */
  taskId: string;
  /** How much text each of its artifacts had when it paused. */
  shown: Record<string, number>;
};

const MAX_ROWS = 40;
const AT_WORK = [TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING];
export const PAUSED = [TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED];

export const dataIn = (parts: Part[]): Record<string, unknown>[] =>
  parts.flatMap(({ content }) => (content?.$case === 'data' && isObject(content.value) ? [content.value] : []));

export const textIn = (parts: Part[]): string =>
  parts
    .map(({ content }) =>
      content?.$case === 'text' ? content.value : content?.$case === 'url' ? `${BETWEEN_STEPS}${content.value}` : '',
    )
    .join('');

/** Reads one run's share of a task, from its events or from whole copies of it. */
export class TaskReader {
  /** The status with which the run ended. */
  end?: TaskStatus;
  /** For an agent that puts its answer nowhere else. */
  progress = '';
  readonly lengths: Record<string, number>;
  private readonly data = new Map<string, unknown[]>();
  private readonly steps: string[] = [];

  constructor(private readonly run: Run<Place>) {
    this.lengths = { ...run.place.shown };
  }

  /** The artifacts that are not text. */
  get results(): unknown[] {
    return [...this.data.values()].flat();
  }

  /** @param isOpening the first event after a message was sent, which may restate the task as it was before */
  async read({ payload }: StreamResponse, isOpening = false): Promise<void> {
    if (!payload) return;
    const { note, place } = this.run;
    const taskId = payload.$case === 'task' ? payload.value.id : payload.$case !== 'message' && payload.value.taskId;
    place.contextId = payload.value.contextId || place.contextId;
    if (taskId && !note.remoteId) {
      note.remoteId = place.taskId = taskId;
      await this.run.save();
    }

    if (payload.$case === 'message') {
      this.end = { state: TaskState.TASK_STATE_COMPLETED, message: payload.value, timestamp: undefined };
    } else if (payload.$case === 'artifactUpdate') {
      const { artifact, append } = payload.value;
      if (artifact) this.artifact(artifact, append);
    } else {
      if (payload.$case === 'task') for (const each of payload.value.artifacts) this.wholeArtifact(each);
      const { status } = payload.value;
      if (status && !(payload.$case === 'task' && this.isStale(status, isOpening))) this.status(status);
    }
  }

  /** Until the agent takes up our answer, its task still shows the pause that we answered. */
  private isStale({ state, message }: TaskStatus, isOpening: boolean): boolean {
    const [answered] = this.run.note.answers;
    return (
      answered !== undefined &&
      PAUSED.includes(state) &&
      (message?.messageId ? message.messageId === answered.id : isOpening)
    );
  }

  private status(status: TaskStatus): void {
    if (!AT_WORK.includes(status.state)) this.end = status;
    else if (status.message) this.step(status.message);
  }

  /** The protocol has no tool events. What the agent says of its work takes their place. */
  private step({ messageId, parts }: Message): void {
    const { out, note } = this.run;
    const [text, data] = [textIn(parts), dataIn(parts)[0]];
    const id = `${note.id}:${messageId}`;
    if (this.steps.includes(id)) return;
    this.progress += text;
    const name = typeof data?.name === 'string' ? data.name : text.trim();
    if (!name || data?.response !== undefined || this.steps.length >= MAX_ROWS) return;
    out.result(this.steps.at(-1) ?? '', '');
    this.steps.push(id);
    out.call(id, { id, name: name.slice(0, 200), arguments: JSON.stringify(data?.args ?? {}) });
  }

  private artifact({ artifactId, parts }: Artifact, append: boolean): void {
    const { out, note, place } = this.run;
    const text = textIn(parts);
    this.lengths[artifactId] = (append ? (this.lengths[artifactId] ?? 0) : 0) + text.length;
    this.data.set(artifactId, [...((append && this.data.get(artifactId)) || []), ...dataIn(parts)]);
    if (append) return out.append(`${note.id}:${artifactId}`, text);
    delete place.shown?.[artifactId];
    out.write(`${note.id}:${artifactId}`, text);
  }

  private wholeArtifact({ artifactId, parts }: Artifact): void {
    const { out, note, place } = this.run;
    const text = textIn(parts);
    this.lengths[artifactId] = text.length;
    this.data.set(artifactId, dataIn(parts));
    out.write(`${note.id}:${artifactId}`, text.slice(place.shown?.[artifactId] ?? 0));
  }
}
