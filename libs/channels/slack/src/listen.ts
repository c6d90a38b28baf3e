import { type Intake, pause } from '@gatehouse/core';
import { CatchUp } from './catch-up.js';
import { Cursors } from './cursors.js';
import { Inbox } from './inbox.js';
import { parsePayload } from './parse.js';
import { Socket, type SocketEvents } from './socket.js';
import type { Client } from './transport.js';

const PING_EVERY_MS = 15_000;
const SHORTEST_ROTATION_MS = 1000;

export async function listen(client: Client, intake: Intake): Promise<void> {
  const ended = new AbortController();
  const signal = AbortSignal.any([intake.signal, ended.signal]);
  const sockets = new Set<Socket>();
  try {
    await keepSocket(
      client,
      {
        signal,
        store: (events) => intake.store(events),
        healthy: () => intake.healthy(),
        every: intake.every.bind(intake),
      },
      sockets,
    );
  } catch (error) {
    if (!intake.signal.aborted) throw error;
  } finally {
    ended.abort();
    await Promise.all([...sockets].map((socket) => socket.close()));
  }
}

async function keepSocket(client: Client, intake: Intake, sockets: Set<Socket>): Promise<void> {
  const { signal } = intake;
  const self = await client.api<{ user_id: string; team_id: string }>('auth.test', {}, { signal });
  const bot = { user: self.user_id, team: self.team_id };
  const cursors = new Cursors(client);
  const inbox = new Inbox(client, intake, cursors);
  const catchUp = new CatchUp(client, intake, bot, inbox, cursors);

  const stopped = Promise.withResolvers<void>();
  // It may fail while a socket is being opened, when nothing awaits it.
  stopped.promise.catch(() => {});
  signal.addEventListener('abort', () => stopped.resolve());
  const events: SocketEvents = {
    alive: () => intake.healthy(),
    async take(type, payload) {
      try {
        await inbox.take(() => parsePayload(bot, type, payload));
      } catch (error) {
        cursors.freeze();
        stopped.reject(error);
        throw error;
      }
    },
  };

  let current: Socket | undefined;
  intake.every('ping', PING_EVERY_MS, () => current?.ping());
  while (!signal.aborted) {
    const old = current;
    if (!old) cursors.hold();
    current = await Socket.open(client, events, signal);
    const openedAt = performance.now();
    sockets.add(current);
    if (!old?.isOpen) catchUp.begin();
    void old?.close().then(() => sockets.delete(old));

    await Promise.race([stopped.promise, current.ended]);
    await pause(Math.max(0, openedAt + SHORTEST_ROTATION_MS - performance.now()), signal);
  }
}
