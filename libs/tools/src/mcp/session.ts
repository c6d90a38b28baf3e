import type { McpServerConfig } from '@gatehouse/config';
import { type Log, messageOf, settlesWithin } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';
import {
  Client,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
  UnsupportedProtocolVersionError,
} from '@modelcontextprotocol/client';
import { failCutRequests } from './cut-requests.js';
import { createTransport } from './transports.js';

// The first start of an npx or uvx server downloads it.
const CONNECT_MS = 120_000;
const LIST_MS = 30_000;
const GOODBYE_MS = 1000;
const MAX_PAGES = 1000;
const LONGEST_LOG_LINE = 2000;

/** One connection to a server, from its start to its end. */
export class Session {
  readonly client: Client;
  private readonly ending = new AbortController();
  private readonly requests = new Set<Promise<unknown>>();
  private transport?: Transport;

  constructor(
    private readonly config: McpServerConfig,
    private readonly log: Log,
    onToolsChanged: () => void,
  ) {
    const note = (text: unknown) => log.debug({ server: config.name }, messageOf(text));
    this.client = new Client(
      { name: 'gatehouse', version: '1' },
      {
        listMaxPages: MAX_PAGES,
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onToolsChanged } },
        logger: { debug: note, warn: note },
      },
    );
    this.client.onerror = note;
    this.client.setNotificationHandler('notifications/message', ({ params: { data } }) =>
      this.logOutput(typeof data === 'string' ? data : JSON.stringify(data ?? null)),
    );
  }

  /** Aborts, with the cause, once the session is of no more use. */
  get ended(): AbortSignal {
    return this.ending.signal;
  }

  get isHttp(): boolean {
    return 'url' in this.config.transport;
  }

  end(cause: unknown): void {
    this.ending.abort(cause);
  }

  async connect(): Promise<void> {
    // Asking a program for its version starts it twice, so that is kept for one that refuses the older handshake.
    await this.connectAs(this.isHttp ? 'auto' : 'legacy').catch(async (error: unknown) => {
      if (this.isHttp || !(error instanceof UnsupportedProtocolVersionError)) throw error;
      await this.connectAs('auto');
    });
    this.client.onclose = () => this.end(new Error('It ended.'));
    void this.client.autoOpenedSubscription?.closed.then(() => this.end(new Error('It closed its stream.')));
    if (this.isHttp) failCutRequests(this.transport as Transport);
  }

  async listTools(): Promise<Tool[]> {
    const { tools } = await this.client.listTools(undefined, {
      cacheMode: 'refresh',
      signal: this.ended,
      timeout: LIST_MS,
    });
    return tools;
  }

  async track<T>(request: Promise<T>): Promise<T> {
    this.requests.add(request);
    return request.finally(() => this.requests.delete(request));
  }

  /** Settles with the last request in flight. Over HTTP, the others may yet be answered when one has failed. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.requests);
  }

  async close(): Promise<void> {
    this.end(new Error('It was closed.'));
    const { transport } = this;
    if (transport instanceof StreamableHTTPClientTransport)
      await settlesWithin(GOODBYE_MS, transport.terminateSession());
    await transport?.close();
  }

  private async connectAs(mode: 'auto' | 'legacy'): Promise<void> {
    const transport = createTransport(this.config.transport, (line) => this.logOutput(line));
    // After a failed handshake the SDK closes the transport itself. A second close must wait for the child too.
    const close = transport.close.bind(transport);
    let closing: Promise<void> | undefined;
    transport.close = () => (closing ??= close());
    await this.transport?.close();
    this.ended.throwIfAborted();
    this.transport = transport;
    this.client.setVersionNegotiation({ mode });
    await this.client.connect(transport, { signal: this.ended, timeout: CONNECT_MS });
  }

  private logOutput(text: string): void {
    // Redacted before it is cut, since half a secret would no longer be known for one.
    if (text.trim()) this.log.info({ server: this.config.name }, redact(text).slice(0, LONGEST_LOG_LINE));
  }
}
