import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { isObject, parseJson } from '@gatehouse/core';
import { WebSocket, WebSocketServer } from 'ws';
import type { Delivery } from '../fake-platform.js';
import { APP } from './workspace.js';

const MAX_SOCKETS = 10;

interface Envelope {
  frame: { type: string; payload: unknown; retry_attempt: number };
  settle(acknowledged: boolean): void;
}

/**
 * Each envelope goes to one of the open sockets. One that is not acknowledged is sent again when its socket closes, or
 * when one opens, and so sooner than Slack would.
 */
export class SocketMode {
  /** `open 1`, `close 1` and so on, in order. */
  readonly history: string[] = [];
  /** False plays a link that has died with no sign. */
  answersPings = true;
  private readonly server = new WebSocketServer({ host: '127.0.0.1', port: 0, autoPong: false });
  private readonly tickets = new Set<string>();
  private readonly sockets = new Map<WebSocket, Map<string, Envelope>>();
  private readonly waiting: Envelope[] = [];
  private opened = 0;
  private sent = 0;

  async start(): Promise<void> {
    this.server.on('connection', (socket, request) => this.accept(socket, request.url ?? ''));
    await once(this.server, 'listening');
  }

  get openCount(): number {
    return this.sockets.size;
  }

  /** Works once. */
  newUrl(): string {
    const path = `/link/?ticket=${randomUUID()}&app_id=${APP}`;
    this.tickets.add(path);
    return `ws://127.0.0.1:${(this.server.address() as AddressInfo).port}${path}`;
  }

  push(type: string, payloads: unknown[], attempt = 0): Delivery {
    const enqueue = (retry_attempt: number) => {
      const acks = payloads.map(
        (payload) =>
          new Promise<boolean>((settle) => this.waiting.push({ frame: { type, payload, retry_attempt }, settle })),
      );
      this.dispatch();
      return Promise.all(acks).then((all) => all.every(Boolean));
    };
    const accepted = enqueue(attempt);
    return { accepted: () => accepted, repeat: () => void enqueue(attempt + 1) };
  }

  sendRaw(data: string | Buffer): void {
    for (const socket of this.sockets.keys()) socket.send(data);
  }

  disconnect(reason: string): void {
    this.sendRaw(JSON.stringify({ type: 'disconnect', reason, debug_info: { host: 'fake' } }));
  }

  cut(): void {
    for (const socket of this.sockets.keys()) socket.terminate();
  }

  /** As when Slack has run out of retries. */
  giveUp(): void {
    for (const envelope of this.waiting.splice(0)) envelope.settle(false);
  }

  async close(): Promise<void> {
    const closed = once(this.server, 'close');
    this.server.close();
    this.cut();
    await closed;
    this.giveUp();
  }

  private accept(socket: WebSocket, path: string): void {
    socket.on('error', () => {});
    if (!this.tickets.delete(path)) return socket.close(1008);
    if (this.sockets.size === MAX_SOCKETS) {
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'too_many_websockets' }));
      return socket.close();
    }
    const number = ++this.opened;
    const unacknowledged = new Map<string, Envelope>();
    this.sockets.set(socket, unacknowledged);
    this.history.push(`open ${number}`);
    socket.on('ping', (data) => this.answersPings && socket.pong(data));
    socket.on('message', (data: Buffer) => {
      const ack = parseJson(data.toString());
      const id = isObject(ack) ? String(ack.envelope_id) : '';
      unacknowledged.get(id)?.settle(true);
      unacknowledged.delete(id);
    });
    socket.on('close', () => {
      this.sockets.delete(socket);
      this.history.push(`close ${number}`);
      for (const { frame } of unacknowledged.values()) frame.retry_attempt++;
      this.waiting.unshift(...unacknowledged.values());
      this.dispatch();
    });
    socket.send(
      JSON.stringify({ type: 'hello', num_connections: this.sockets.size, connection_info: { app_id: APP } }),
    );
    this.dispatch();
  }

  private dispatch(): void {
    const open = [...this.sockets].filter(([socket]) => socket.readyState === WebSocket.OPEN);
    if (open.length === 0) return;
    for (const envelope of this.waiting.splice(0)) {
      const [socket, unacknowledged] = open[this.sent++ % open.length] ?? [];
      const id = randomUUID();
      unacknowledged?.set(id, envelope);
      socket?.send(JSON.stringify({ envelope_id: id, accepts_response_payload: false, ...envelope.frame }));
    }
  }
}
