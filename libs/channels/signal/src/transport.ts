import { type ChannelContext, ChannelFailure, type HttpRequest, isObject, parseJson } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import { failureOfError, failureOfStatus, notTheDaemon, type RpcError, wrongSetUp } from './failures.js';

const JSON_TYPE = { 'content-type': 'application/json' };

/** The result in the answer to a call. */
export function resultOf(method: string, text: string): unknown {
  const answer = parseJson(text);
  if (isObject(answer) && isObject(answer.error)) throw failureOfError(method, answer.error as RpcError);
  if (isObject(answer) && 'result' in answer) return answer.result;
  throw failureOfStatus(200);
}

/** signal-cli's HTTP interface. */
export class Daemon {
  constructor(private readonly context: ChannelContext<Settings>) {}

  get account(): string {
    return this.context.credential('account');
  }

  /** With no id, the daemon would give no answer. */
  requestOf(method: string, params: object): string {
    return JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { account: this.account, ...params } });
  }

  call(method: string, params: object, limits?: Pick<HttpRequest, 'signal' | 'timeoutMs'>): Promise<unknown> {
    return this.post(method, { body: this.requestOf(method, params), ...limits });
  }

  async post(method: string, request: Omit<HttpRequest, 'method' | 'url'>): Promise<unknown> {
    const headers = { ...JSON_TYPE, ...request.headers };
    const { status, text } = await this.context.http({ ...request, method: 'POST', url: this.urlOf('rpc'), headers });
    if (status !== 200) throw failureOfStatus(status);
    return resultOf(method, text);
  }

  /** The answer to a call, as it comes. */
  async stream(method: string, params: object, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const body = this.requestOf(method, params);
    return (await this.context.fetchFile({ url: this.urlOf('rpc'), headers: JSON_TYPE, body, signal })).body;
  }

  /** From now until the signal aborts, the daemon hands messages out and forgets them. */
  async events(signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const url = this.urlOf(`events?account=${encodeURIComponent(this.account)}`);
    const { headers, body } = await this.context
      .fetchFile({ url, headers: { accept: 'text/event-stream' }, signal })
      .catch((error: unknown) => {
        const status = error instanceof ChannelFailure && error.details.status;
        // What is wrong is mended on the daemon's side, with no change of ours to wait for, so we keep asking.
        throw status ? new ChannelFailure('retry', wrongSetUp(status).message) : error;
      });
    if (!headers['content-type']?.includes('text/event-stream')) throw notTheDaemon();
    return body;
  }

  /** Our own account id, from the daemon's own records. */
  async ownId(signal?: AbortSignal): Promise<string | undefined> {
    const found = await this.call('listContacts', { recipient: [this.account], allRecipients: true }, { signal });
    const own: unknown = Array.isArray(found) && found.find((each) => isObject(each) && each.number === this.account);
    return isObject(own) && typeof own.uuid === 'string' ? own.uuid : undefined;
  }

  private urlOf(route: string): string {
    return `${this.context.settings.httpUrl}/api/v1/${route}`;
  }
}
