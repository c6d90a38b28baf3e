import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { FakeFile, SendFault } from '../fake-platform.js';
import { sendJson } from '../fake-server.js';
import { BOT } from './people.js';

export interface SignalParams {
  account?: string;
  id?: string;
  recipient?: string[];
  groupId?: string;
  message?: string;
  textStyle?: string[];
  attachments?: string[];
  quoteTimestamp?: number;
  quoteAuthor?: string;
  editTimestamp?: number;
}

export type RpcAnswer = { result: unknown } | { error: { code: number; message: string; data?: unknown } };

const MAX_STRING_LENGTH = 20_000_000;
const PIECE_BYTES = 300_000;
const STYLE = /^(\d+):(\d+):(BOLD|ITALIC|SPOILER|STRIKETHROUGH|MONOSPACE)$/;
const DATA_URI = /^data:([^;,/]+\/[^;,]+);filename=([^;,=]+);base64,(?=.)/;

const refusal = (code: number, message: string, result?: object): RpcAnswer => ({
  error: { code, message, data: result ? { response: { timestamp: Date.now(), results: [result] } } : null },
});

const REFUSALS: Partial<Record<SendFault, RpcAnswer>> = {
  'rate-limit': refusal(-5, 'Failed to send message due to rate limiting', {
    type: 'RATE_LIMIT_FAILURE',
    retryAfterSeconds: 1,
  }),
  'server-error': refusal(-32_603, 'An internal server error has occurred.'),
  forbidden: refusal(-1, 'Failed to send message', { type: 'UNREGISTERED_FAILURE' }),
  'bad-credentials': refusal(-32_602, 'Specified account does not exist'),
};

/** The daemon's JSON-RPC methods. */
export class Rpc {
  readonly calls: { method: string; params: SignalParams }[] = [];
  readonly faults: SendFault[] = [];
  readonly cannedAnswers = new Map<string, RpcAnswer>();
  readonly attachments = new Map<string, Buffer>();
  readonly sent: { timestamp: number; to: string; text: string; files: FakeFile[] }[] = [];
  private latest = 0;

  /** No two messages share one. */
  nextTimestamp(): number {
    return (this.latest = Math.max(this.latest + 1, Date.now()));
  }

  handle(body: string, response: ServerResponse): void {
    const { id, method, params } = JSON.parse(body) as { id?: unknown; method: string; params: SignalParams };
    this.calls.push({ method, params });
    const file = method === 'getAttachment' && this.attachments.get(params.id ?? '');
    if (file) return void pipeline(answerWith(file, id), response).catch(() => undefined);

    const fault = method === 'send' ? this.faults.shift() : undefined;
    const answer = (fault && REFUSALS[fault]) ?? this.cannedAnswers.get(method) ?? this.run(method, params);
    this.cannedAnswers.delete(method);
    if (fault === 'drop-answer') response.destroy();
    else if (id === undefined) response.writeHead(201).end();
    else if (fault !== 'hang') sendJson(response, 200, { jsonrpc: '2.0', ...answer, id });
  }

  private run(method: string, params: SignalParams): RpcAnswer {
    if (method === 'version') return { result: { version: '0.14.6' } };
    if (params.account !== BOT.number) return refusal(-32_602, 'Specified account does not exist');
    switch (method) {
      case 'send':
        return this.send(params);
      case 'sendTyping':
        return { result: { timestamp: this.nextTimestamp(), results: [{ type: 'SUCCESS' }] } };
      case 'getAttachment':
        return refusal(-1, `Could not find attachment with ID: ${params.id}`);
      case 'listContacts':
        return { result: [BOT] };
      case 'listDevices':
        return { result: [{ id: 1, name: null }] };
      default:
        return refusal(-32_601, 'Method not implemented');
    }
  }

  private send(params: SignalParams): RpcAnswer {
    const { message: text = '', textStyle = [], attachments = [], editTimestamp } = params;
    const to = params.groupId ?? params.recipient?.[0];
    const files = attachments.map(fileOf);
    const fits = (style: string) => {
      const [, start, length] = STYLE.exec(style) ?? [];
      return Number(start) + Number(length) <= text.length;
    };
    if (attachments.some(({ length }) => length > MAX_STRING_LENGTH)) return refusal(-32_700, 'String too long');
    if (!to) return refusal(-1, 'No recipients given');
    if (!text && files.length === 0) return refusal(-1, 'Sending empty message is not allowed');
    if (!textStyle.every(fits)) return refusal(-1, 'Invalid textStyle syntax');
    if (params.quoteTimestamp && !params.quoteAuthor) return refusal(-1, 'Quote author parameter is missing');
    if (!files.every((file) => file !== undefined))
      return refusal(-32_603, 'No such file (AttachmentInvalidException)');

    const timestamp = this.nextTimestamp();
    const edited = this.sent.find((each) => each.timestamp === editTimestamp && each.to === to);
    if (edited) edited.text = text;
    else if (!editTimestamp) this.sent.push({ timestamp, to, text, files });
    return { result: { timestamp, results: [{ type: 'SUCCESS' }] } };
  }
}

/** In pieces, so that a test can ask for many large files at once. */
function* answerWith(file: Buffer, id: unknown): Iterable<string> {
  yield '{"jsonrpc":"2.0","result":{"data":"';
  for (let at = 0; at < file.length; at += PIECE_BYTES) yield file.toString('base64', at, at + PIECE_BYTES);
  yield `"},"id":${JSON.stringify(id)}}`;
}

function fileOf(uri: string): FakeFile | undefined {
  const [start, type = '', name = ''] = DATA_URI.exec(uri) ?? [];
  if (!start) return undefined;
  return { name: decodeURIComponent(name), type, bytes: Buffer.from(uri.slice(start.length), 'base64') };
}
