import { randomUUID } from 'node:crypto';
import type { Delivery, FakeFile, FakePlatform, Said } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { EventStream } from './event-stream.js';
import { BOT, groupIdOf, person } from './people.js';
import { Rpc, type RpcAnswer, type SignalParams } from './rpc.js';

export interface FakeSignal extends FakePlatform {
  bot: typeof BOT;
  stream: EventStream;
  /** The URL of each request for the event stream. */
  streamRequests: URL[];
  /** Like `say`, with fields of the data message, and then of the envelope, added or replaced. */
  sayWith(said: Said, fields: object, envelope?: object): Delivery;
  /** Hands out any event, well formed or not. */
  pushEvent(data: object | string): Delivery;
  /** The parameters of each call of a method, oldest first. */
  callsOf(method: string): SignalParams[];
  /** The next call of the method has no effect, and gets this answer. */
  answerNext(method: string, answer: RpcAnswer): void;
  shownFiles(thread: number): FakeFile[];
}

/** A signal-cli daemon. A direct conversation is with one person, whom `thread` picks unless `from` does. */
export async function startFakeSignal(): Promise<FakeSignal> {
  const rpc = new Rpc();
  const stream = new EventStream();
  const streamRequests: URL[] = [];
  const server = await startFakeServer(({ method, url, headers, body }, response) => {
    const refuse = (status: number) => void response.writeHead(status).end();
    switch (`${method} ${url.pathname}`) {
      case 'GET /api/v1/events':
        streamRequests.push(url);
        return url.searchParams.get('account') === BOT.number ? stream.open(response) : refuse(400);
      case 'POST /api/v1/rpc':
        return headers['content-type']?.startsWith('application/json') ? rpc.handle(body, response) : refuse(415);
      default:
        return refuse(404);
    }
  });

  function pushEvent(event: object | string): Delivery {
    const data = typeof event === 'string' ? event : JSON.stringify(event);
    const written = stream.push(data);
    return { accepted: () => written, repeat: () => void stream.push(data) };
  }

  function keep({ name, type, bytes }: FakeFile) {
    const id = randomUUID();
    rpc.attachments.set(id, bytes);
    return { id, contentType: type, filename: name, size: bytes.length };
  }

  function sayWith({ thread, from, text, group, mention = true, file }: Said, fields: object, more = {}): Delivery {
    const { uuid, number, name } = person(from ?? (group ? 1 : thread));
    const timestamp = rpc.nextTimestamp();
    const mentions = group && mention ? [{ ...BOT, start: 0, length: 1 }] : undefined;
    const dataMessage = {
      timestamp,
      message: (mentions ? `\uFFFC ${text}` : text) || null,
      expiresInSeconds: 0,
      mentions,
      attachments: file && [keep(file)],
      groupInfo: group ? { groupId: groupIdOf(thread), type: 'DELIVER' } : undefined,
      ...fields,
    };
    const source = { source: number, sourceNumber: number, sourceUuid: uuid, sourceName: name, sourceDevice: 1 };
    return pushEvent({ envelope: { ...source, timestamp, dataMessage, ...more }, account: BOT.number });
  }

  function sentTo(thread: number) {
    const { uuid, number } = person(thread);
    return rpc.sent.filter(({ to }) => [uuid, number, groupIdOf(thread)].includes(to));
  }

  return {
    connection: { type: 'signal', accountEnvVar: 'SIGNAL_ACCOUNT', httpUrl: server.url },
    env: { SIGNAL_ACCOUNT: BOT.number },
    lacks: ['acknowledgement'],
    bot: BOT,
    stream,
    streamRequests,
    senderId: (from) => person(from).uuid,
    say: (said) => sayWith(said, {}),
    sayWith,
    pushEvent,
    shown: (thread) => sentTo(thread).map(({ timestamp, text }) => ({ id: String(timestamp), text, buttons: [] })),
    shownFiles: (thread) => sentTo(thread).flatMap(({ files }) => files),
    failSends: (...faults) => void rpc.faults.push(...faults),
    callsOf: (method) => rpc.calls.filter((call) => call.method === method).map(({ params }) => params),
    answerNext: (method, answer) => void rpc.cannedAnswers.set(method, answer),
    async close() {
      await server.close();
      stream.abandon();
    },
  };
}
