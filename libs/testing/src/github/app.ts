import { generateKeyPairSync, type KeyPairKeyObjectResult, randomUUID, verify } from 'node:crypto';
import { isObject, parseJson } from '@gatehouse/core';
import type { FakeCall } from '../fake-server.js';
import { type GitHubAnswer, NOT_FOUND, ok, refusal } from './answers.js';
import type { Repository } from './repository.js';

// Past 2^53, as real ones are.
const FIRST_DELIVERY_ID = 3804004623172239366n;

let keys: KeyPairKeyObjectResult | undefined;

interface Attempt {
  id: string;
  guid: string;
  event: string;
  payload: unknown;
  at: Date;
  status: number;
}

/** A GitHub App that is installed on the repository, and the routes that take its JWT. */
export class App {
  readonly #keys = (keys ??= generateKeyPairSync('rsa', { modulusLength: 2048 }));
  readonly id = 31_337;
  readonly privateKey = String(this.#keys.privateKey.export({ type: 'pkcs1', format: 'pem' })).trim();
  /** The installation tokens that work. Clear it to make them expire. */
  readonly tokens = new Set<string>();
  readonly #attempts: Attempt[] = [];
  /** Undefined once it is uninstalled. */
  installationId: number | undefined = 555;
  permissions: Record<string, string> = { issues: 'write', pull_requests: 'write', metadata: 'read' };
  events = ['issue_comment', 'pull_request_review_comment'];
  hookUrl = 'https://bot.example.com/webhooks/github';

  constructor(private readonly repository: Repository) {}

  /** An event counts as one that found nobody there, until an attempt to post it is answered. */
  log(event: string, content: unknown) {
    const payload = isObject(content) ? { ...content, installation: { id: this.installationId } } : content;
    const guid = randomUUID();
    const onAnswer = (status: number) => {
      const id = String(FIRST_DELIVERY_ID + BigInt(this.#attempts.length));
      this.#attempts.unshift({ id, guid, event, payload, at: this.repository.now(), status });
    };
    onAnswer(0);
    return { event: [event, payload] as [string, unknown], onAnswer };
  }

  route({ method, url }: FakeCall, jwt: string): GitHubAnswer {
    if (!this.#takes(jwt)) return refusal(401, 'A JSON web token could not be decoded');
    const { installationId, permissions, events } = this;
    switch (`${method} ${url.pathname}`) {
      case 'GET /app':
        return ok({ id: this.id, slug: 'gatebot', permissions, events, installations_count: installationId ? 1 : 0 });
      case 'GET /app/hook/config':
        return ok({ url: this.hookUrl, content_type: 'json', secret: '********' });
      case 'GET /app/hook/deliveries':
        return this.#deliveries(url);
      case `GET /repos/${this.repository.name}/installation`:
        return installationId ? ok({ id: installationId }) : NOT_FOUND;
      case `POST /app/installations/${installationId}/access_tokens`: {
        const token = `ghs_${randomUUID()}`;
        this.tokens.add(token);
        return { status: 201, body: { token, expires_at: new Date(Date.now() + 3_600_000).toISOString() } };
      }
    }
    const attempt = this.#attempts.find(({ id }) => url.pathname === `/app/hook/deliveries/${id}`);
    return attempt
      ? ok({ guid: attempt.guid, event: attempt.event, request: { payload: attempt.payload } })
      : NOT_FOUND;
  }

  #takes(jwt: string): boolean {
    const [header = '', body = '', signature = ''] = jwt.split('.');
    const claims = parseJson(Buffer.from(body, 'base64url').toString());
    const now = this.repository.now().getTime() / 1000;
    return (
      isObject(claims) &&
      verify('sha256', Buffer.from(`${header}.${body}`), this.#keys.publicKey, Buffer.from(signature, 'base64url')) &&
      Number(claims.iss) === this.id &&
      Number(claims.iat) <= now &&
      Number(claims.exp) > now &&
      Number(claims.exp) <= now + 600
    );
  }

  #deliveries(url: URL): GitHubAnswer {
    const size = Math.min(Number(url.searchParams.get('per_page')) || 30, 100);
    const cursor = url.searchParams.get('cursor');
    const start = cursor ? this.#attempts.findIndex(({ id }) => `v1_${id}` === cursor) : 0;
    const page = this.#attempts.slice(start, start + size).map(({ id, guid, event, payload, at, status }) => {
      const action = isObject(payload) ? payload.action : null;
      return `{"id":${id},${JSON.stringify({ guid, delivered_at: at, status_code: status, event, action }).slice(1)}`;
    });
    const next = this.#attempts[start + size];
    const link = `<${url.origin}${url.pathname}?per_page=${size}&cursor=v1_${next?.id}>; rel="next"`;
    return { status: 200, text: `[${page.join(',')}]`, headers: next ? { link } : {} };
  }
}
