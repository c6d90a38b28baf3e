import { type ChannelContext, ChannelFailure, type InboundMessage, parseJson } from '@gatehouse/core';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { id } from '../address.js';
import type { Auth } from '../auth.js';
import type { KnownRepository, Repositories } from '../repositories.js';
import { type Api, GRAPHQL, pages, toTimestamp, unlessRefused } from '../transport.js';
import { getSparingly, type Run } from './run.js';

const CHECKED = 'repositories-checked';
// Two lists of each, once a minute, take a quarter of a token's hourly budget.
const REPOSITORIES_IN_A_RUN = 10;
const TITLES_IN_A_RUN = 20;
// GitHub's clock may differ, and its lists may lag.
const OVERLAP_MS = 120_000;
const MAX_AGE_MS = 3 * 86_400_000;
const REST_AFTER_REFUSAL_MS = 3_600_000;

const LISTS = { issues: 'issue_comment', pulls: 'pull_request_review_comment' };
const EDITOR = 'query($id: ID!) { node(id: $id) { ... on Comment { editor { login } } } }';

const listed = z.looseObject({
  id,
  node_id: z.string().optional(),
  created_at: z.string(),
  updated_at: z.string().optional(),
  html_url: z.string().optional(),
  issue_url: z.string().optional(),
  pull_request_url: z.string().optional(),
});
const titled = z.object({ title: z.string() });
const edited = z.object({ data: z.object({ node: z.object({ editor: z.object({ login: z.string() }).nullable() }) }) });

type Listed = { kind: string; createdAt: number; comment: z.output<typeof listed> };

/** With a personal token, reads the new comments of each known repository. Where there are many, they take turns. */
export class CommentPoller {
  private readonly refused = new LRUCache<string, true>({ max: 2000, ttl: REST_AFTER_REFUSAL_MS });
  /** One that keeps failing goes to the back, and holds up no other. */
  private readonly tried = new Map<number, number>();

  constructor(
    private readonly auth: Auth,
    private readonly repositories: Repositories,
    private readonly context: Pick<ChannelContext, 'state'>,
  ) {}

  async poll(run: Run): Promise<void> {
    const { state } = this.context;
    const checked = (await state.get<Record<string, number>>(CHECKED)) ?? {};
    const lastChecked = (repository: KnownRepository) => checked[repository.id] ?? 0;
    const lastTried = (repository: KnownRepository) => this.tried.get(repository.id) ?? lastChecked(repository);
    const due = (await this.repositories.all()).sort((one, other) => lastTried(one) - lastTried(other));
    const titles = new Map<string, string | undefined>();

    for (const repository of due.slice(0, REPOSITORIES_IN_A_RUN)) {
      const startedAt = Date.now();
      this.tried.set(repository.id, startedAt);
      const resumeAt = Math.min(run.since, lastChecked(repository) - OVERLAP_MS);
      const earliest = Math.max(resumeAt, repository.knownSince, startedAt - MAX_AGE_MS);
      for (const each of await this.commentsSince(repository, earliest, run)) {
        await run.take(`${each.kind}:${each.comment.id}`, () => this.toMessage(repository, each, titles, run));
      }
      checked[repository.id] = startedAt;
      await state.set(CHECKED, checked);
    }
  }

  private async commentsSince(repository: KnownRepository, earliest: number, run: Run): Promise<Listed[]> {
    const found: Listed[] = [];
    for (const [list, kind] of Object.entries(LISTS)) {
      const path = `/repos/${repository.full_name}/${list}/comments`;
      if (this.refused.has(path)) continue;
      try {
        const get = (page: string) => getSparingly(this.auth.self, page, run);
        for await (const item of pages(
          get,
          `${path}?since=${toTimestamp(earliest - 1000)}&sort=created&direction=asc`,
        )) {
          const comment = listed.safeParse(item).data;
          if (comment) found.push({ kind, comment, createdAt: Date.parse(comment.created_at) });
          else run.log.warn({ path }, 'Skipped a malformed comment while catching up');
        }
      } catch (error) {
        if (!(error instanceof ChannelFailure) || error.kind !== 'rejected') throw error;
        this.refused.set(path, true);
        run.log.warn({ path, cause: error.message }, 'Missed comments cannot be fetched from this list');
      }
    }
    // `since` goes by the last edit, so old comments are listed too.
    return found
      .filter(({ createdAt }) => createdAt >= earliest - (earliest % 1000))
      .sort((one, other) => one.createdAt - other.createdAt);
  }

  private async toMessage(
    repository: KnownRepository,
    { kind, comment }: Listed,
    titles: Map<string, string | undefined>,
    run: Run,
  ): Promise<InboundMessage | undefined> {
    const number = Number(/\d+$/.exec(comment.issue_url ?? comment.pull_request_url ?? '')?.[0]);
    const parse = (title?: string) => {
      const subject = { number, title, pull_request: /\/pull\/\d+#/.test(comment.html_url ?? '') };
      return run.parse(kind, { action: 'created', repository, comment, issue: subject, pull_request: subject });
    };
    const message = parse();
    if (!message) return undefined;
    if (!(await isInOwnWords(this.auth.self, comment, message.sender.name, run))) {
      run.log.warn({ commentId: comment.id }, 'Skipped a comment that someone else may have edited');
      return undefined;
    }

    const path = `/repos/${repository.full_name}/issues/${number}`;
    if (message.addressed && !titles.has(path) && titles.size < TITLES_IN_A_RUN) {
      const response = await unlessRefused(getSparingly(this.auth.self, path, run));
      titles.set(path, titled.safeParse(parseJson(response?.text ?? '')).data?.title);
    }
    return titles.has(path) ? parse(titles.get(path)) : message;
  }
}

/** Whoever may push can edit the comments of others, and could so put an approval in another's mouth. */
async function isInOwnWords(api: Api, comment: Listed['comment'], author: string, { signal }: Run): Promise<boolean> {
  if ((comment.updated_at ?? comment.created_at) === comment.created_at) return true;
  const body = { query: EDITOR, variables: { id: comment.node_id } };
  const response = await unlessRefused(api('POST', GRAPHQL, { body, signal }));
  const node = edited.safeParse(parseJson(response?.text ?? '')).data?.data.node;
  return node !== undefined && (node.editor?.login ?? author) === author;
}
