import { type ChannelContext, ChannelFailure, messageOf, parseJson } from '@gatehouse/core';
import { type CryptoKey, importJWK } from 'jose';
import { z } from 'zod';
import type { Settings } from './descriptor.js';

const MAX_AGE_MS = 24 * 3600_000;
// Anyone can name a key that we do not know.
const PAUSE_MS = 5 * 60_000;
const PAUSE_AFTER_FAILURE_MS = 5000;
const FETCH_TIMEOUT_MS = 4000;

const metadata = z.object({ jwks_uri: z.url({ protocol: /^https?$/ }) });
const keySet = z.object({ keys: z.array(z.unknown()) });
const rsaKey = z.object({ kid: z.string(), n: z.string(), e: z.string(), endorsements: z.array(z.string()).nullish() });

export interface SigningKey {
  key: CryptoKey | Uint8Array;
  /** The Bot Framework channels that it may sign for. Any, if empty. */
  endorsements: string[];
}

/** Microsoft's keys. They are fetched through our own client, and `jose`'s remote set would hide the endorsements. */
export class SigningKeys {
  private keys = new Map<string, SigningKey>();
  private staleAt = 0;
  private nextFetchAt = 0;
  private fetching?: Promise<void>;
  private fault?: string;

  constructor(private readonly context: ChannelContext<Settings>) {}

  async get(id: string): Promise<SigningKey | undefined> {
    if (!this.keys.has(id) || Date.now() >= this.staleAt) {
      if (Date.now() >= this.nextFetchAt) this.fetching ??= this.refresh().finally(() => (this.fetching = undefined));
      await this.fetching;
    }
    const key = this.keys.get(id);
    // The token may well be good, so the answer must not be "refused".
    if (!key && this.fault)
      throw new ChannelFailure('retry', `Microsoft's signing keys cannot be fetched: ${this.fault}`);
    return key;
  }

  /** The old keys stay while there are no new ones. */
  private async refresh(): Promise<void> {
    try {
      this.keys = await fetchKeys(this.context);
      this.fault = undefined;
      this.staleAt = Date.now() + MAX_AGE_MS;
      this.nextFetchAt = Date.now() + PAUSE_MS;
    } catch (error) {
      this.fault = messageOf(error);
      this.staleAt = Math.max(this.staleAt, Date.now() + PAUSE_MS);
      this.nextFetchAt = Date.now() + PAUSE_AFTER_FAILURE_MS;
      this.context.log.warn({ error: this.fault }, "Could not fetch Microsoft's signing keys");
    }
  }
}

export async function fetchKeys({ http, settings }: ChannelContext<Settings>): Promise<Map<string, SigningKey>> {
  async function read<Document>(url: string, schema: z.ZodType<Document>): Promise<Document> {
    const { status, text } = await http({ method: 'GET', url, timeoutMs: FETCH_TIMEOUT_MS });
    const { data } = schema.safeParse(parseJson(text));
    if (status === 200 && data) return data;
    throw new ChannelFailure('retry', `${new URL(url).host} answered ${status}, with no keys. Check openIdUrl.`);
  }

  const keys = new Map<string, SigningKey>();
  const { jwks_uri } = await read(settings.openIdUrl, metadata);
  for (const listed of (await read(jwks_uri, keySet)).keys) {
    const { data } = rsaKey.safeParse(listed);
    const key = data && (await importJWK({ kty: 'RSA', n: data.n, e: data.e }, 'RS256').catch(() => undefined));
    if (key) keys.set(data.kid, { key, endorsements: data.endorsements ?? [] });
  }
  if (keys.size === 0) throw new ChannelFailure('retry', 'The key set holds no RSA key. Check openIdUrl.');
  return keys;
}
