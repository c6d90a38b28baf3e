import type { ServerResponse } from 'node:http';
import { isObject, parseJson } from '@gatehouse/core';
import type { SendFault } from '../fake-platform.js';
import { type FakeCall, sendJson } from '../fake-server.js';
import { BOT, type GitHubComment, type Repository, toWire } from './repository.js';

export const TOKEN = 'github_pat_for-the-fake-only';

const MAX_BODY_LENGTH = 65_536;
const REPOSITORY_PATH = /^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))(\/.*)$/;
const THREAD_PATH = /^\/(issues|pulls)\/(\d+)\/comments(?:\/(\d+)\/replies)?$/;
const COMMENT_PATH = /^\/(issues|pulls)\/comments\/(\d+)$/;

export interface GitHubAnswer {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

type Place = Pick<GitHubComment, 'kind' | 'thread'>;

const refusal = (status: number, message: string): GitHubAnswer => ({ status, body: { message } });
const invalid = (message: string): GitHubAnswer => ({
  status: 422,
  body: { message: 'Validation Failed', errors: [{ code: 'custom', message }] },
});

const NOT_FOUND = refusal(404, 'Not Found');
const BAD_CREDENTIALS = refusal(401, 'Bad credentials');
const FAULT_ANSWERS: Partial<Record<SendFault, GitHubAnswer>> = {
  'rate-limit': { ...refusal(429, 'You have exceeded a secondary rate limit.'), headers: { 'retry-after': '1' } },
  'server-error': refusal(500, 'Server Error'),
  forbidden: refusal(403, 'Resource not accessible by personal access token'),
  'bad-credentials': BAD_CREDENTIALS,
};

export class RestApi {
  readonly calls: FakeCall[] = [];
  readonly faults: SendFault[] = [];
  readonly cannedAnswers: GitHubAnswer[] = [];

  constructor(private readonly repository: Repository) {}

  handle(call: FakeCall, response: ServerResponse): void {
    this.calls.push(call);
    const fault = call.method === 'POST' ? this.faults.shift() : undefined;
    const answer = (fault && FAULT_ANSWERS[fault]) ?? this.cannedAnswers.shift() ?? this.#route(call);
    if (fault === 'drop-answer') response.destroy();
    else if (fault !== 'hang') sendJson(response, answer.status, answer.body, answer.headers);
  }

  #route(call: FakeCall): GitHubAnswer {
    const { method, url, headers } = call;
    if (!headers['user-agent']) return refusal(403, 'Please make sure your request has a User-Agent header.');
    if (![`Bearer ${TOKEN}`, `token ${TOKEN}`].includes(headers.authorization ?? '')) return BAD_CREDENTIALS;
    if (method === 'GET' && url.pathname === '/user') return { status: 200, body: BOT };

    const [, name = '', id, rest = ''] = REPOSITORY_PATH.exec(url.pathname) ?? [];
    if (name === this.repository.name || Number(id) === this.repository.id) return this.#routeInRepository(call, rest);
    if (!this.repository.formerNames.has(name)) return NOT_FOUND;
    const location = `${url.origin}/repositories/${this.repository.id}${rest}${url.search}`;
    return { ...refusal(method === 'GET' ? 301 : 307, 'Moved Permanently'), headers: { location } };
  }

  #routeInRepository(call: FakeCall, path: string): GitHubAnswer {
    const [, commentKind = '', commentId] = COMMENT_PATH.exec(path) ?? [];
    if (call.method === 'PATCH') return this.#edit(call, this.repository.find(commentKind, Number(commentId)));

    const [, kind, number, rootId] = THREAD_PATH.exec(path) ?? [];
    const place = { kind, thread: Number(number) } as Place;
    const comments = this.repository.comments.filter((each) => each.kind === kind && each.thread === place.thread);
    if (comments.length === 0) return NOT_FOUND;
    if (call.method === 'GET' && !rootId) return pageOf(comments, call.url);
    if (call.method !== 'POST') return NOT_FOUND;
    if (kind === 'issues') return rootId ? NOT_FOUND : this.#create(call, place);

    const root = comments.find(({ id }) => id === Number(rootId));
    if (!root) return NOT_FOUND;
    return root.inReplyTo ? invalid('Replies to replies are not supported') : this.#create(call, place, root.id);
  }

  #create(call: FakeCall, place: Place, inReplyTo?: number): GitHubAnswer {
    return withBody(call, (body) => ({
      status: 201,
      body: toWire(this.repository.add({ ...place, inReplyTo, user: BOT, body })),
    }));
  }

  #edit(call: FakeCall, comment: GitHubComment | undefined): GitHubAnswer {
    if (comment?.user !== BOT) return NOT_FOUND;
    return withBody(call, (body) => ({
      status: 200,
      body: toWire(Object.assign(comment, { body, updatedAt: this.repository.now() })),
    }));
  }
}

function withBody(call: FakeCall, write: (body: string) => GitHubAnswer): GitHubAnswer {
  const json = parseJson(call.body);
  if (!isObject(json)) return refusal(400, 'Problems parsing JSON');
  if (typeof json.body !== 'string' || json.body.trim() === '') return invalid('Body cannot be blank');
  if (json.body.length > MAX_BODY_LENGTH) return invalid(`Body is too long (maximum is ${MAX_BODY_LENGTH} characters)`);
  return write(json.body);
}

function pageOf(comments: GitHubComment[], url: URL): GitHubAnswer {
  const since = Date.parse(url.searchParams.get('since') ?? '') || 0;
  const size = Math.min(Number(url.searchParams.get('per_page')) || 30, 100);
  const page = Number(url.searchParams.get('page')) || 1;
  const recent = comments.filter(({ updatedAt }) => updatedAt.getTime() >= since);
  const next = new URL(url);
  next.searchParams.set('page', String(page + 1));
  return {
    status: 200,
    body: recent.slice((page - 1) * size, page * size).map(toWire),
    headers: recent.length > page * size ? { link: `<${next.href}>; rel="next"` } : {},
  };
}
