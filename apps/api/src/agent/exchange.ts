import { interactionOf } from '@gatehouse/approvals';
import type { Bot, ExposureConfig } from '@gatehouse/config';
import type { Log } from '@gatehouse/core';
import { refusalOf } from '@gatehouse/routes';
import type { Approval } from '@gatehouse/store';
import type { FastifyReply } from 'fastify';
import { type Reply, Unanswered, type Waiting } from '../asker.js';
import { EventStream } from './event-stream.js';

type Wait = (waiting: Waiting) => Promise<Reply>;

export function pendingOf(bot: Bot, open: Approval[]) {
  const requests = open.map((approval) => interactionOf(bot, approval));
  return {
    pending: open.length > 0,
    pendingActions: requests.map(({ pendingAction, ...request }) => ({ ...pendingAction, ...request })),
  };
}

/** The answering half of one request to an agent exposure. */
export class Exchange {
  readonly gone: AbortSignal;

  constructor(
    private readonly context: { bot: Bot; exposure: ExposureConfig; log: Log },
    private readonly reply: FastifyReply,
    private readonly threadId: string,
  ) {
    const gone = new AbortController();
    this.gone = gone.signal;
    reply.header('x-thread-id', threadId).raw.once('close', () => reply.raw.writableFinished || gone.abort());
  }

  /** A turn's outcome, as the JSON that stands for it. */
  async settle(wait: Wait, live?: Omit<Waiting, 'gone'>) {
    const { bot, exposure, log } = this.context;
    try {
      const { text, files, pending } = await wait({ gone: this.gone, ...live });
      return {
        status: 200,
        result: { output: text, files, success: true, ...(pending.length > 0 && pendingOf(bot, pending)) },
      };
    } catch (error) {
      const { status, message } = refusalOf(error, log);
      const cause = error instanceof Unanswered && !exposure.public ? error.cause : undefined;
      return { status, result: { error: message, cause, success: false } };
    }
  }

  send({ status, result }: { status: number; result: object }): void {
    void this.reply.code(status).send({ ...result, threadId: this.threadId });
  }

  async answerWhole(wait: Wait): Promise<void> {
    this.send(await this.settle(wait));
  }

  async answerAsEvents(wait: Wait): Promise<void> {
    const { threadId } = this;
    const events = new EventStream(this.reply, threadId, this.context.exposure.public);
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
