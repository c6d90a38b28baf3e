import type { Delta } from '@gatehouse/core';
import type { FastifyReply } from 'fastify';
import type { Watcher } from '../live-text.js';

const KEEP_ALIVE_MS = 30_000;

/** What a caller is shown besides the answer's text. */
export interface Sight {
  reasoning: boolean;
  toolCalls: boolean;
  /** Of failures. */
  causes: boolean;
}

function chunkOf(delta: Delta) {
  const toolCalls =
    delta.type === 'toolCall'
      ? [
          {
            index: delta.index,
            id: delta.id,
            type: 'function',
            function: { name: delta.name, arguments: delta.arguments },
          },
        ]
      : [];
  const content = delta.type === 'text' ? delta.text : '';
  const reasoning = delta.type === 'reasoning' ? delta.text : '';
  return {
    object: 'chat.completion.chunk',
    choices: [{ delta: { role: 'assistant', content, reasoning, tool_calls: toolCalls } }],
  };
}

/** A turn as server-sent events. Until it opens, a failure can still be a plain HTTP error. */
export class EventStream implements Watcher {
  isOpen = false;

  constructor(
    private readonly reply: FastifyReply,
    private readonly threadId: string,
    private readonly sight: Sight,
  ) {}

  open(): void {
    if (this.isOpen) return;
    this.isOpen = true;
    const { raw } = this.reply.hijack();
    raw.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
      'x-thread-id': this.threadId,
    });
    const keepAlive = setInterval(
      () => (raw.destroyed ? clearInterval(keepAlive) : raw.write(': keep-alive\n\n')),
      KEEP_ALIVE_MS,
    );
    raw.once('close', () => clearInterval(keepAlive));
    this.send('thread', { threadId: this.threadId });
  }

  delta(delta: Delta): void {
    const { reasoning, toolCalls } = this.sight;
    if ({ text: true, reasoning, toolCall: toolCalls, toolRun: false }[delta.type]) this.send('chunk', chunkOf(delta));
  }

  reset(): void {
    this.send('reset', {});
  }

  send(event: string, data: object): void {
    this.open();
    this.reply.raw.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
  }

  end(): void {
    this.reply.raw.end('event: done\ndata: [DONE]\n\n');
  }
}
