import type { LookupFunction } from 'node:net';
import type { Json } from '../json.js';
import type { Log } from '../log.js';
import type { FetchFile, HttpClient } from './http.js';

/** What a channel is given. It reaches the network and lasting storage through nothing else. */
export interface ChannelContext<Settings = Record<string, unknown>> {
  name: string;
  settings: Settings;
  /** The present value of a credential field. Ask at each use, since it may be rotated. */
  credential(id: string): string;
  optionalCredential(id: string): string | undefined;
  http: HttpClient;
  fetchFile: FetchFile;
  /** Call before opening a socket of your own, and give it these options. Throws where the host may not be reached. */
  dial(host: string): { lookup?: LookupFunction };
  state: ChannelState;
  /** Whether anything depends on the platform vouching for this. Spend a call on finding out only then. */
  wantsVouching(claim: string): boolean;
  /** Where this connection's webhook is reached, if the bot has a `publicUrl`. */
  webhookUrl?: string;
  log: Log;
}

/**
 * A connection's own lasting notes, which all replicas share: cursors, sessions, opt-outs. Writes are applied in the
 * order of the calls. While Postgres is away every call fails with a `ChannelFailure` of the kind `retry`.
 */
export interface ChannelState {
  get<Value extends Json>(key: string): Promise<Value | undefined>;
  set(key: string, value: Json, options?: { keepMs?: number }): Promise<void>;
  delete(key: string): Promise<void>;
  /** The most recently set first. */
  list<Value extends Json>(prefix: string, limit: number): Promise<[key: string, value: Value][]>;
}
