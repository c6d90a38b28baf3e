import { StringDecoder } from 'node:string_decoder';
import type { Headers, ModelReply } from '@gatehouse/core';
import type { Dispatcher } from 'undici';
import { connectionFailure } from '../failures.js';
import { type BodyReader, bodyReader } from './body.js';
import type { Completion } from './completion.js';

/** How long a server has to end its response after `[DONE]`, which frees the connection for the next call. */
const LINGER_MS = 1000;

/** One request and its response. A handler costs far less than a stream or a promise for each chunk. */
export class Exchange implements Dispatcher.DispatchHandler {
  private readonly decoder = new StringDecoder();
  private readonly onAbort = () => this.fail(this.signal.reason);
  private controller?: Dispatcher.DispatchController;
  private status = 0;
  private reader?: BodyReader;
  private settled = false;
  private linger?: NodeJS.Timeout;

  constructor(
    private readonly completion: Completion,
    private readonly signal: AbortSignal,
    private readonly resolve: (reply: ModelReply) => void,
    private readonly reject: (error: unknown) => void,
  ) {
    signal.addEventListener('abort', this.onAbort);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.settled) this.hangUp();
  }

  onResponseStart(_: unknown, status: number, headers: Headers): void {
    this.status = status;
    this.reader = bodyReader(status, headers, this.completion);
  }

  onResponseData(_: unknown, bytes: Buffer): void {
    if (this.settled) return;
    try {
      const reply = this.reader?.feed(this.decoder.write(bytes));
      if (!reply) return;
      this.succeed(reply);
      this.linger = setTimeout(() => this.hangUp(), LINGER_MS).unref();
    } catch (error) {
      this.fail(error);
    }
  }

  onResponseEnd(): void {
    clearTimeout(this.linger);
    this.controller = undefined;
    if (this.settled || !this.reader) return;
    try {
      this.succeed(this.reader.end());
    } catch (error) {
      this.fail(error);
    }
  }

  onResponseError(_: unknown, error: Error): void {
    this.controller = undefined;
    // After an error status or a finish reason, the outcome is known whatever becomes of the connection.
    if (this.settled || this.status >= 300 || this.completion.finishReason) this.onResponseEnd();
    else this.fail(connectionFailure(error, this.status > 0));
  }

  private succeed(reply: ModelReply): void {
    this.settle();
    this.resolve(reply);
  }

  private fail(error: unknown): void {
    this.settle();
    this.reject(error);
    this.hangUp();
  }

  private settle(): void {
    this.settled = true;
    this.signal.removeEventListener('abort', this.onAbort);
  }

  private hangUp(): void {
    this.controller?.abort(new Error('The answer is no longer wanted'));
  }
}
