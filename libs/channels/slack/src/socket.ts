import { ChannelFailure, isObject, messageOf, parseJson, SEND_TIMEOUT_MS, settlesWithin } from '@gatehouse/core';
import { WebSocket } from 'ws';
import type { Client } from './transport.js';

const ROTATIONS: unknown[] = ['warning', 'refresh_requested'];
const MAX_FRAME_BYTES = 16 * 1024 * 1024;
const ACK_WINDOW_MS = 3000;
const CLOSE_PATIENCE_MS = 1000;

export interface SocketEvents {
  /** Resolves once the payload may be acknowledged. */
  take(type: unknown, payload: unknown): Promise<void>;
  alive(): void;
}

/** One Socket Mode connection. */
export class Socket {
  private readonly greeted = Promise.withResolvers<void>();
  private readonly done = Promise.withResolvers<void>();
  private readonly unacknowledged = new Set<Promise<void>>();
  private awaitsPong = false;

  /** Resolves when Slack asks for a new socket, while this one still works. Rejects when it breaks. */
  readonly ended = this.done.promise;

  private constructor(
    private readonly ws: WebSocket,
    private readonly client: Client,
    private readonly events: SocketEvents,
  ) {
    this.ended.catch(this.greeted.reject);
    ws.on('message', (data: Buffer) => this.read(data));
    ws.on('pong', () => {
      this.awaitsPong = false;
      events.alive();
    });
    ws.on('error', (error) => this.broke(`failed: ${messageOf(error)}`));
    ws.on('close', (code) => this.broke(`closed with ${code}`));
  }

  /** Resolves once Slack has said hello. */
  static async open(client: Client, events: SocketEvents, signal: AbortSignal): Promise<Socket> {
    const token = client.credential('appToken');
    const answer = await client.api<{ url?: string }>('apps.connections.open', {}, { token, signal });
    // The URL holds a ticket, so no error quotes it.
    const url = URL.parse(answer.url ?? '');
    if (!url || !/^wss?:$/.test(url.protocol)) throw new ChannelFailure('retry', 'Slack gave no URL for a socket');
    const options = { ...client.dial(url.hostname), perMessageDeflate: false, maxPayload: MAX_FRAME_BYTES };
    signal.throwIfAborted();
    const socket = new Socket(new WebSocket(url, options), client, events);

    const giveUp = () => socket.drop('said no hello');
    const timer = setTimeout(giveUp, SEND_TIMEOUT_MS);
    signal.addEventListener('abort', giveUp);
    try {
      await socket.greeted.promise;
      return socket;
    } catch (error) {
      socket.ws.terminate();
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  }

  get isOpen(): boolean {
    return this.ws.readyState === WebSocket.OPEN;
  }

  /** A dead link gives no other sign. */
  ping(): void {
    if (this.awaitsPong) return this.drop('did not answer a ping');
    this.awaitsPong = true;
    this.ws.ping();
  }

  /** Acknowledges what is being stored, and then closes. */
  async close(): Promise<void> {
    if (this.isOpen) await settlesWithin(ACK_WINDOW_MS, Promise.all(this.unacknowledged));
    if (this.isOpen) {
      const closed = new Promise((resolve) => this.ws.once('close', resolve));
      this.ws.close(1000);
      await settlesWithin(CLOSE_PATIENCE_MS, closed);
    }
    this.ws.terminate();
  }

  private read(data: Buffer): void {
    const frame = parseJson(data.toString());
    if (!isObject(frame)) return this.client.log.warn({ bytes: data.length }, 'Skipped a malformed Slack frame');
    if (frame.type === 'disconnect') return this.disconnected(frame.reason);
    this.events.alive();
    if (frame.type === 'hello') return this.greeted.resolve();
    if (typeof frame.envelope_id !== 'string') return;

    const handling = this.storeThenAcknowledge(frame)
      .catch(this.done.reject)
      .finally(() => this.unacknowledged.delete(handling));
    this.unacknowledged.add(handling);
  }

  private async storeThenAcknowledge({ envelope_id, type, payload }: Record<string, unknown>): Promise<void> {
    await this.events.take(type, payload);
    if (this.isOpen) this.ws.send(JSON.stringify({ envelope_id }));
  }

  private disconnected(reason: unknown): void {
    if (ROTATIONS.includes(reason)) {
      this.greeted.resolve();
      this.done.resolve();
    } else if (reason === 'link_disabled') {
      const cause =
        "Slack closed the socket with link_disabled. Turn on Socket Mode in the app's settings, and restart.";
      this.done.reject(new ChannelFailure('credentials', cause));
    } else this.broke(`was ended with ${JSON.stringify(reason)}`);
  }

  private drop(why: string): void {
    this.broke(why);
    this.ws.terminate();
  }

  private broke(why: string): void {
    this.done.reject(new ChannelFailure('retry', `Slack's socket ${why}`));
  }
}
