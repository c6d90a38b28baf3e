import { interactionOf } from '@gatehouse/approvals';
import type { Bot } from '@gatehouse/config';
import type { Log } from '@gatehouse/core';
import { refusalOf } from '@gatehouse/routes';
import type { Approval } from '@gatehouse/store';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Reply, Unanswered, type Waiting } from '../asker.js';
import { EventStream, type Sight } from './event-stream.js';
import { inputSchema } from './requests.js';

type Wait = (waiting: Waiting) => Promise<Reply>;

export function pendingOf(bot: Bot, open: Approval[]) {
  const requests = open.map((approval) => interactionOf(bot, approval));
  return {
    pending: open.length > 0,
    pendingActions: requests.map(({ pendingAction, ...request }) => ({ ...pendingAction, ...request })),
  };
}

/** The answering half of one request to an agent exposure or a web chat. */
export class Exchange {
  readonly gone: AbortSignal;

  constructor(
    private readonly context: { bot: Bot; sight: Sight; log: Log },
    private readonly reply: FastifyReply,
    private readonly threadId: string,
  ) {
    const gone = new AbortController();
    this.gone = gone.signal;
    reply.header('x-thread-id', threadId).raw.once('close', () => reply.raw.writableFinished || gone.abort());
  }

  /** A turn's outcome, as the JSON that stands for it. */
  async settle(wait: Wait, live?: Omit<Waiting, 'gone'>) {
    const { bot, sight, log } = this.context;
    try {
      const { text, files, pending } = await wait({ gone: this.gone, ...live });
      return {
        status: 200,
        result: { output: text, files, success: true, ...(pending.length > 0 && pendingOf(bot, pending)) },
      };
    } catch (error) {
      const { status, message } = refusalOf(error, log);
      const cause = error instanceof Unanswered && sight.causes ? error.cause : undefined;
      return { status, result: { error: message, cause, success: false } };
    }
  }

  send({ status, result }: { status: number; result: object }): void {
    void this.reply.code(status).send({ ...result, threadId: this.threadId });
  }

  async answerWhole(wait: Wait): Promise<void> {
    this.send(await this.settle(wait));
  }

  succeed(answer: object): void {
    this.send({ status: 200, result: { ...answer, success: true } });
  }

  async answerEach(inputs: unknown[], ask: (text: string) => Wait): Promise<void> {
    const outputs = [];
    for (const input of inputs) {
      if (this.gone.aborted) break;
      const { data: text } = inputSchema.safeParse(input);
      if (text === undefined) outputs.push({ error: 'This input must be text, and not empty.', success: false });
      else outputs.push((await this.settle(ask(text))).result);
    }
    this.send({ status: 200, result: { outputs } });
  }

  answerAsAccepted({ headers }: FastifyRequest, wait: Wait): Promise<void> {
    return headers.accept === 'application/json' ? this.answerWhole(wait) : this.answerAsEvents(wait);
  }

  async answerAsEvents(wait: Wait): Promise<void> {
    const { threadId } = this;
    const events = new EventStream(this.reply, threadId, this.context.sight);
    const settled = await this.settle(wait, { watcher: events, onStored: () => events.open() });
    if (!events.isOpen) return this.send(settled);
    const { result } = settled;
    if (!result.success) events.send('error', result);
    else if ('pendingActions' in result)
      events.send('chunk', { type: 'middleware_stop', threadId, pendingActions: result.pendingActions });
    else if ('files' in result && result.files) events.send('files', { files: result.files });
    events.end();
  }
}
