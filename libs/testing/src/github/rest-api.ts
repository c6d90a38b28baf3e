import type { ServerResponse } from 'node:http';
import { isObject, parseJson } from '@gatehouse/core';
import type { SendFault } from '../fake-platform.js';
import { type FakeCall, sendJson } from '../fake-server.js';
import { type GitHubAnswer, NOT_FOUND, ok, refusal } from './answers.js';
import type { App } from './app.js';
import { APP_BOT, BOT, type GitHubComment, type GitHubUser, type Repository, TITLE, toWire } from './repository.js';

export const TOKEN = 'github_pat_for-the-fake-only';

const MAX_BODY_LENGTH = 65_536;
const REPOSITORY_PATH = /^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))(\/.*)$/;
const APP_PATH = /^\/(app(\/|$)|repos\/[^/]+\/[^/]+\/installation$)/;
const THREAD_PATH = /^\/(issues|pulls)\/(\d+)\/comments(?:\/(\d+)\/replies)?$/;
const COMMENT_PATH = /^\/(issues|pulls)\/comments\/(\d+)$/;

type Place = Pick<GitHubComment, 'kind' | 'thread'>;

const invalid = (message: string): GitHubAnswer => ({
  status: 422,
  body: { message: 'Validation Failed', errors: [{ code: 'custom', message }] },
});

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
  /** What the bot's comments are by. */
  readonly bot: GitHubUser;
  #refusesRenewal = false;

  constructor(
    private readonly repository: Repository,
    private readonly app?: App,
  ) {
    this.bot = app ? APP_BOT : BOT;
  }

  handle(call: FakeCall, response: ServerResponse): void {
    this.calls.push(call);
    const fault = call.method === 'POST' && call.url.pathname.includes('/comments') ? this.#nextFault() : undefined;
    const answer = (fault && FAULT_ANSWERS[fault]) ?? this.cannedAnswers.shift() ?? this.#route(call);
    if (fault === 'drop-answer') response.destroy();
    else if (answer.text) response.writeHead(answer.status, answer.headers).end(answer.text);
    else if (fault !== 'hang') sendJson(response, answer.status, answer.body, answer.headers);
  }

  #nextFault(): SendFault | undefined {
    const fault = this.faults.shift();
    // One 401 only makes an App renew its token, so the fault meets that attempt too.
    this.#refusesRenewal = fault === 'bad-credentials' && this.app !== undefined && !this.#refusesRenewal;
    if (this.#refusesRenewal) this.faults.unshift('bad-credentials');
    return fault;
  }

  #route(call: FakeCall): GitHubAnswer {
    const { method, url, headers } = call;
    if (!headers['user-agent']) return refusal(403, 'Please make sure your request has a User-Agent header.');
    const token = /^(?:Bearer|token) (.*)/.exec(headers.authorization ?? '')?.[1] ?? '';
    if (this.app && APP_PATH.test(url.pathname)) return this.app.route(call, token);
    if (!(this.app ? this.app.tokens.has(token) : token === TOKEN)) return BAD_CREDENTIALS;
    if (url.pathname === '/user') return this.app ? refusal(403, 'Resource not accessible by integration') : ok(BOT);
    if (method === 'POST' && url.pathname === '/graphql') return this.#editorOf(call);

    const [, name = '', id, rest = ''] = REPOSITORY_PATH.exec(url.pathname) ?? [];
    if (name === this.repository.name || Number(id) === this.repository.id) return this.#routeInRepository(call, rest);
    if (!this.repository.formerNames.has(name)) return NOT_FOUND;
    const location = `${url.origin}/repositories/${this.repository.id}${rest}${url.search}`;
    return { ...refusal(method === 'GET' ? 301 : 307, 'Moved Permanently'), headers: { location } };
  }

  #routeInRepository(call: FakeCall, path: string): GitHubAnswer {
    const read = call.method === 'GET' && this.#read(path, call.url);
    if (read) return read;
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

  #read(path: string, url: URL): GitHubAnswer | undefined {
    const { comments, permissions, isPrivate } = this.repository;
    if (/^\/issues\/\d+$/.test(path)) return ok({ title: TITLE });
    const kind = /^\/(issues|pulls)\/comments$/.exec(path)?.[1];
    if (kind)
      return pageOf(
        comments.filter((comment) => comment.kind === kind),
        url,
      );
    const login = /^\/collaborators\/([^/]+)\/permission$/.exec(path)?.[1];
    const user = comments.findLast((comment) => comment.user.login === login)?.user;
    return user && ok({ user, permission: permissions.get(user.id) ?? (isPrivate ? 'none' : 'read') });
  }

  /** The one query of GraphQL that is faked. */
  #editorOf({ body }: FakeCall): GitHubAnswer {
    const comment = this.repository.comments.find(({ id }) => body.includes(`"C_${id}"`));
    return ok({ data: { node: comment ? { editor: comment.editor ?? null } : null } });
  }

  #create(call: FakeCall, place: Place, inReplyTo?: number): GitHubAnswer {
    return withBody(call, (body) => ({
      status: 201,
      body: toWire(this.repository.add({ ...place, inReplyTo, user: this.bot, body })),
    }));
  }

  #edit(call: FakeCall, comment: GitHubComment | undefined): GitHubAnswer {
    if (comment?.user !== this.bot) return NOT_FOUND;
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
