import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { isObject, parseJson, pause } from '@gatehouse/core';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Delivery } from '../fake-platform.js';
import { APP_ID, BOT, type Guild, GUILD_ID, TOKEN } from './guild.js';

const MESSAGE_CONTENT = 1 << 15;

export interface Frame {
  op: number;
  d?: unknown;
}

interface Event {
  t: string;
  d: unknown;
  isAccepted?: boolean;
}

interface Session {
  id: string;
  /** An event's sequence number is its place here, from 1. */
  events: Event[];
  socket?: WebSocket;
}

const send = (socket: WebSocket | undefined, frame: object) =>
  socket?.send(JSON.stringify({ s: null, t: null, ...frame }));

function refuse(socket: WebSocket, code: number, reason?: string): undefined {
  socket.close(code === 1005 ? undefined : code, reason);
}

/** Discord's gateway, at the wire. It has no acknowledgement, so an event counts as accepted once a heartbeat covers it. */
export class Gateway {
  /** All that clients have sent, oldest first. */
  readonly frames: Frame[] = [];
  readonly closeCodes: number[] = [];
  heartbeatMs = 41_250;
  answersHeartbeats = true;
  allowsContent = true;
  /** Closes each Resume with this code. 1005 is a close with none. */
  closesResumes?: number;
  identifiesLeft = 1000;
  readonly #server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  readonly #sessions = new Map<string, Session>();
  /** What is said before the bot first connects waits for it, so that a test need not. */
  #early?: Event[] = [];
  #isClosed = false;
  url = '';

  constructor(private readonly guild: Guild) {}

  async start(): Promise<void> {
    this.#server.on('connection', (socket, request) => this.#serve(socket, new URL(this.url + request.url)));
    await once(this.#server, 'listening');
    this.url = `ws://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  get sockets(): number {
    return this.#server.clients.size;
  }

  framesOf(op: number): Frame[] {
    return this.frames.filter((frame) => frame.op === op);
  }

  dispatch(t: string, d: unknown): Delivery {
    const event: Event = { t, d };
    const repeat = () => this.#sessions.forEach((session) => this.#append(session, event));
    this.#early?.push(event);
    repeat();
    return {
      repeat,
      accepted: async () => {
        for (; !event.isAccepted && !this.#isClosed; await pause(10)) {
          for (const { socket } of this.#sessions.values()) send(socket, { op: 1, d: null });
        }
        return !!event.isAccepted;
      },
    };
  }

  /** To every socket. A string goes as it is. */
  push(frame: Frame | string): void {
    for (const socket of this.#server.clients) socket.send(typeof frame === 'string' ? frame : JSON.stringify(frame));
  }

  disconnect(code: number, reason?: string): void {
    for (const socket of this.#server.clients) socket.close(code, reason);
  }

  /** As after a few minutes with no socket. */
  expireSessions(): void {
    this.#sessions.clear();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const socket of this.#server.clients) socket.terminate();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #serve(socket: WebSocket, url: URL): void {
    if (url.searchParams.get('v') !== '10') return socket.close(4012, 'Invalid API version.');
    let session: Session | undefined;
    socket.on('close', (code) => {
      this.closeCodes.push(code);
      if (session?.socket !== socket) return;
      session.socket = undefined;
      if (code === 1000 || code === 1001) this.#sessions.delete(session.id);
    });
    socket.on('message', (data: Buffer) => {
      const frame = parseJson(data.toString()) as Frame | undefined;
      if (!isObject(frame)) return socket.close(4002, 'Error while decoding payload.');
      this.frames.push(frame);
      const { op, d } = frame;
      if (op === 1) {
        for (const event of session?.events.slice(0, Number(d)) ?? []) event.isAccepted = true;
        if (this.answersHeartbeats) send(socket, { op: 11 });
      } else if ((op !== 2 && op !== 6) || !isObject(d)) socket.close(4001, 'Unknown opcode.');
      else if (session) socket.close(4005, 'Already authenticated.');
      else if (d.token !== TOKEN) socket.close(4004, 'Authentication failed.');
      else session = op === 2 ? this.#identify(socket, d) : this.#resume(socket, d, url);
    });
    send(socket, { op: 10, d: { heartbeat_interval: this.heartbeatMs } });
  }

  #identify(socket: WebSocket, { intents, properties }: Record<string, unknown>): Session | undefined {
    this.identifiesLeft--;
    if (!isObject(properties)) return refuse(socket, 4002, 'Error while decoding payload.');
    if (typeof intents !== 'number' || intents >= 2 ** 26) return refuse(socket, 4013, 'Invalid intent(s).');
    if (intents & MESSAGE_CONTENT && !this.allowsContent) return refuse(socket, 4014, 'Disallowed intent(s).');

    const session: Session = { id: randomUUID(), events: [], socket };
    this.#sessions.set(session.id, session);
    const ready = {
      v: 10,
      user: BOT,
      application: { id: APP_ID, flags: 0 },
      guilds: [{ id: GUILD_ID, unavailable: true }],
      session_id: session.id,
      resume_gateway_url: `${this.url}/resume`,
    };
    const rooms = [...this.guild.rooms.values()]
      .filter(({ guild_id }) => guild_id)
      .map((room) => this.guild.describe(room));
    const guild = {
      id: GUILD_ID,
      channels: rooms.filter(({ parent_id }) => !parent_id),
      threads: rooms.filter(({ parent_id }) => parent_id),
    };
    for (const event of [{ t: 'READY', d: ready }, { t: 'GUILD_CREATE', d: guild }, ...(this.#early ?? [])]) {
      this.#append(session, event);
    }
    this.#early = undefined;
    return session;
  }

  #resume(socket: WebSocket, { session_id, seq }: Record<string, unknown>, url: URL): Session | undefined {
    if (this.closesResumes) return refuse(socket, this.closesResumes);
    const session = this.#sessions.get(String(session_id));
    if (!session || !url.pathname.endsWith('/resume')) {
      send(socket, { op: 9, d: false });
      return undefined;
    }
    if (typeof seq !== 'number' || seq > session.events.length) return refuse(socket, 4007, 'Invalid seq.');

    session.socket?.terminate();
    session.socket = socket;
    for (const [index, { t, d }] of session.events.entries())
      if (index >= seq) send(socket, { op: 0, s: index + 1, t, d });
    this.#append(session, { t: 'RESUMED', d: {} });
    return session;
  }

  #append(session: Session, event: Event): void {
    send(session.socket, { op: 0, s: session.events.push(event), t: event.t, d: event.d });
  }
}
