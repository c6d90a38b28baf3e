import { EventEmitter, once } from 'node:events';
import type { McpServerConfig } from '@gatehouse/config';
import { backoffMs, type Log, pause } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';
import type { CallToolResult, Client, RequestOptions, SdkHttpError, Tool } from '@modelcontextprotocol/client';
import { McpFailure } from './failure.js';
import { causeOf, outcomeOf } from './outcome.js';
import { Session } from './session.js';
import { versionOf } from './tool.js';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;
const STEADY_AFTER_MS = 30_000;
const RELIST_HTTP_MS = 60_000;
// The caller's signal is the time limit. The SDK's own is a minute.
const NO_TIME_LIMIT = 2 ** 31 - 1;

type Options = Pick<RequestOptions, 'onprogress'> & { signal: AbortSignal };

/** One entry of mcp/: keeps a connection to its server, and knows its tools. */
export class McpSource {
  /** Those that the entry allows, by the server's names. Absent until it first answers; kept while it is down. */
  tools?: ReadonlyMap<string, Tool>;
  instructions?: string;
  onToolsChanged?: () => void;
  /** Settles when the server has first answered, or first failed. */
  readonly firstTry: Promise<unknown>;

  private ready?: Session;
  private listing = Promise.resolve();
  private readonly sessions = new Set<Session>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly closing = new AbortController();

  constructor(
    readonly config: McpServerConfig,
    private readonly log: Log,
  ) {
    this.firstTry = once(this.events, 'change');
    void this.keepConnected();
  }

  /** Runs the tool only while it is still as `offered`, since that is what was checked and approved. */
  callTool(offered: Tool, input: Record<string, unknown> | undefined, options: Options): Promise<CallToolResult> {
    return this.request(options, async (client, sendOptions) => {
      const current = this.tools?.get(offered.name);
      if (!current || versionOf(this.config, current) !== versionOf(this.config, offered)) {
        throw this.failure('has changed or removed this tool, so the call was not made.');
      }
      return client.callTool({ name: offered.name, arguments: input }, sendOptions);
    });
  }

  /** Waits, within the signal, for a server that is down. What may have reached it is never sent again. */
  async request<T>(options: Options, send: (client: Client, options: RequestOptions) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries += 1) {
      const session = await this.connected(options.signal);
      try {
        return await session.track(send(session.client, { ...options, timeout: NO_TIME_LIMIT }));
      } catch (error) {
        if (error instanceof McpFailure) throw error;
        if (options.signal.aborted)
          throw this.failure('had not answered when the call was stopped. Its outcome is unknown.');
        const outcome = outcomeOf(error, session.client.transport?.sessionId !== undefined);
        if (outcome === 'answered') throw Object.assign(error as Error, { message: redact((error as Error).message) });
        if (outcome === 'unsent' || (outcome === 'forgotten' && tries === 1)) {
          session.end(error);
          continue;
        }
        this.log.warn({ server: this.config.name, error: causeOf(error) }, 'A request to an MCP server failed');
        if (outcome === 'unreadable') throw this.failure('gave an answer that cannot be used. The call may have run.');
        if (outcome !== 'unknown') throw this.failure(`refused the call with HTTP ${(error as SdkHttpError).status}.`);
        throw this.failure('stopped answering during the call. Its outcome is unknown, and it was not repeated.');
      }
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.events.emit('change');
    await Promise.all([...this.sessions].map((session) => session.close()));
  }

  private failure(what: string): McpFailure {
    return new McpFailure(`The MCP server "${this.config.name}" ${what}`);
  }

  private async connected(signal: AbortSignal): Promise<Session> {
    while (!signal.aborted && !this.closing.signal.aborted) {
      if (this.ready && !this.ready.ended.aborted) return this.ready;
      await once(this.events, 'change', { signal }).catch(() => undefined);
    }
    throw this.failure('was not there in time, so the call was not made.');
  }

  private async keepConnected(): Promise<void> {
    let failures = 0;
    while (!this.closing.signal.aborted) {
      const session: Session = new Session(this.config, this.log, () => void this.relist(session));
      this.sessions.add(session);
      const upForMs = await this.serve(session).catch((error: unknown) => session.end(error));
      this.events.emit('change');
      void this.retire(session);
      if (this.closing.signal.aborted) return;

      failures = upForMs && upForMs > STEADY_AFTER_MS ? 1 : failures + 1;
      const retryInMs = backoffMs(failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);
      const error = causeOf(session.ended.reason);
      this.log.warn({ server: this.config.name, error, retryInMs }, 'An MCP server is down');
      await pause(retryInMs, this.closing.signal);
    }
  }

  /** Gives the time for which the session was of use. */
  private async serve(session: Session): Promise<number> {
    await session.connect();
    await this.relist(session);
    session.ended.throwIfAborted();
    this.ready = session;
    this.instructions = session.client.getInstructions();
    this.events.emit('change');
    this.log.info({ server: this.config.name, tools: this.tools?.size }, 'An MCP server is connected');

    const since = performance.now();
    // A stateless HTTP server has no way to say that it changed, or that it has gone.
    const timer = session.isHttp ? setInterval(() => void this.relist(session), RELIST_HTTP_MS) : undefined;
    if (!session.ended.aborted) await once(session.ended, 'abort');
    clearInterval(timer);
    return performance.now() - since;
  }

  private async retire(session: Session): Promise<void> {
    await session.idle();
    await session.close();
    this.sessions.delete(session);
  }

  /** One at a time, so that an older list never replaces a newer one. */
  private relist(session: Session): Promise<void> {
    this.listing = this.listing
      .then(async () => this.take(await session.listTools()))
      .catch((error: unknown) => session.end(error));
    return this.listing;
  }

  private take(offered: Tool[]): void {
    const { name: server, tools: allowed } = this.config;
    const kept = offered.filter(({ name }) => allowed?.includes(name) ?? true);
    const tools = new Map(kept.map((tool) => [tool.name, tool]));
    if (this.tools && JSON.stringify([...this.tools]) === JSON.stringify([...tools])) return;
    this.tools = tools;
    const missing = allowed?.filter((name) => !tools.has(name)) ?? [];
    if (missing.length > 0) this.log.warn({ server, missing }, 'An MCP server lacks tools that its "tools" list names');
    this.onToolsChanged?.();
  }
}
