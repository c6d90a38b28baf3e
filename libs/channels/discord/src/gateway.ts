import {
  ChannelFailure,
  type Intake,
  isObject,
  messageOf,
  NeedsOperator,
  parseJson,
  SEND_TIMEOUT_MS,
} from '@gatehouse/core';
import { WebSocket } from 'ws';
import type { Context } from './descriptor.js';
import { OP } from './protocol.js';
import { TOKEN_FIX } from './transport.js';

// 1000 and 1001 would end the session.
const KEEP_SESSION = 4000;
const CLOSE_PATIENCE_MS = 1000;
const ENDS_SESSION = [4007, 4009];

export const CONTENT_INTENT_FIX =
  'In the Developer Portal, turn on Bot > Message Content Intent, and restart Gatehouse. Or set intents to 4609.';
const SHARDING_FIX = 'Gatehouse does not shard, so its bot must be in fewer than 2500 servers.';
const FATAL_CLOSES: Record<number, string> = {
  4004: TOKEN_FIX,
  4010: SHARDING_FIX,
  4011: SHARDING_FIX,
  4012: 'Update Gatehouse: Discord no longer serves version 10 of its gateway.',
  4013: 'Correct the intents setting, or remove it.',
  4014: CONTENT_INTENT_FIX,
};

export interface Dispatch {
  t: string;
  s: number;
  d: unknown;
}

/** The session that a socket carries. */
export interface Passenger {
  /** The Identify or the Resume. */
  greet: () => Promise<{ op: number; d: object }>;
  seq(): number | null;
  onDispatch(dispatch: Dispatch): void;
  onHeartbeatAck(): void;
}

export interface Ending {
  /** Absent where we ended it. */
  cause?: string;
  /** The next connection needs no pause. */
  reconnectNow?: boolean;
  endsSession?: boolean;
}

/** One socket, from its opening until it ends or the signal aborts. Throws where only an operator can help. */
export function runSocket(url: string, context: Context, intake: Intake, passenger: Passenger): Promise<Ending> {
  const target = URL.parse(url);
  if (!target) throw new ChannelFailure('retry', 'Discord named no gateway');
  target.search = 'v=10&encoding=json';
  const options = { perMessageDeflate: false, handshakeTimeout: SEND_TIMEOUT_MS, ...context.dial(target.hostname) };
  const socket = new WebSocket(target, options);
  const { promise, resolve: end, reject } = Promise.withResolvers<Ending>();
  const send = (frame: { op: number; d: unknown }) => socket.send(JSON.stringify(frame));
  const beat = () => send({ op: OP.heartbeat, d: passenger.seq() });
  let stopBeating = () => {};
  let awaitsAck = false;
  let isGreeted = false;

  function startBeating(afterMs: number, everyMs: number): void {
    stopBeating();
    stopBeating = intake.every('heartbeat', afterMs, () => {
      if (awaitsAck) return end({ cause: 'Discord did not answer a heartbeat', reconnectNow: true });
      awaitsAck = true;
      beat();
      if (afterMs !== everyMs) startBeating(everyMs, everyMs);
    });
  }

  function onHello(everyMs: number): void {
    awaitsAck = false;
    startBeating(Math.floor(everyMs * Math.random()), everyMs);
    if (!isGreeted) passenger.greet().then(send, reject);
    isGreeted = true;
  }

  function onFrame(frame: unknown): void {
    const { op, d, s, t } = isObject(frame) ? frame : {};
    const interval = isObject(d) ? Number(d.heartbeat_interval) : 0;
    if (op === OP.dispatch && typeof t === 'string' && typeof s === 'number') passenger.onDispatch({ t, s, d });
    else if (op === OP.hello && interval > 0) onHello(interval);
    else if (op === OP.heartbeat) beat();
    else if (op === OP.heartbeatAck) {
      awaitsAck = false;
      passenger.onHeartbeatAck();
    } else if (op === OP.reconnect) end({ cause: 'Discord asked for a new connection', reconnectNow: true });
    else if (op === OP.invalidSession) end({ cause: 'Discord called the session invalid', endsSession: d !== true });
    else context.log.warn({ op }, 'Skipped a malformed Discord frame');
  }

  const onAbort = () => end({});
  intake.signal.addEventListener('abort', onAbort);
  socket.on('message', (data: Buffer) => onFrame(parseJson(data.toString())));
  socket.on('error', (error) => end({ cause: `The socket to ${target.host} failed: ${messageOf(error)}` }));
  socket.on('close', (code, reason) => {
    const words = reason.toString().replaceAll(context.credential('botToken'), '[token]');
    const cause = `Discord closed the connection with ${code}${words && ` (${words})`}`;
    const fix = FATAL_CLOSES[code];
    if (fix) reject(new NeedsOperator(cause, fix));
    else end({ cause, endsSession: ENDS_SESSION.includes(code) });
  });

  return promise.finally(() => {
    stopBeating();
    intake.signal.removeEventListener('abort', onAbort);
    socket.removeAllListeners('message').removeAllListeners('close').close(KEEP_SESSION);
    setTimeout(() => socket.terminate(), CLOSE_PATIENCE_MS).unref();
  });
}
