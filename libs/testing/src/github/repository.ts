export interface GitHubUser {
  id: number;
  login: string;
  type: 'User' | 'Bot';
}

export interface GitHubComment {
  id: number;
  /** The number of its issue or pull request. */
  thread: number;
  kind: 'issues' | 'pulls';
  inReplyTo?: number;
  user: GitHubUser;
  body: string;
  createdAt: Date;
  updatedAt: Date;
  editor?: GitHubUser;
}

/** The account of a personal token, so its comments are by a `User`. */
export const BOT: GitHubUser = { id: 900, login: 'gatebot', type: 'User' };

export const APP_BOT: GitHubUser = { id: 901, login: 'gatebot[bot]', type: 'Bot' };
export const TITLE = 'Nightly build fails';

export const person = (from = 1): GitHubUser => ({ id: 10_000 + from, login: `User${from}`, type: 'User' });

const toSeconds = (date: Date) => date.toISOString().replace(/\.\d+/, '');

export class Repository {
  readonly id = 4242;
  readonly formerNames = new Set<string>();
  readonly comments: GitHubComment[] = [];
  /** Who has more access than the public, by user id. */
  readonly permissions = new Map<number, 'admin' | 'write' | 'read'>();
  name = 'acme/widgets';
  isPrivate = true;
  /** How far GitHub's clock is ahead of ours. */
  clockSkewMs = 0;

  now(): Date {
    return new Date(Date.now() + this.clockSkewMs);
  }

  add(fields: Omit<GitHubComment, 'id' | 'createdAt' | 'updatedAt'>): GitHubComment {
    // Real ids have passed 2^31.
    const id = 3_000_000_001 + this.comments.length;
    const createdAt = this.now();
    const comment = { ...fields, id, createdAt, updatedAt: createdAt };
    this.comments.push(comment);
    return comment;
  }

  find(kind: string, id: number): GitHubComment | undefined {
    return this.comments.find((comment) => comment.kind === kind && comment.id === id);
  }

  /** Sends no event, and is a second later than the comment's last change at the least. */
  edit(id: number, body: string, editor?: GitHubUser): void {
    const comment = this.comments.find((each) => each.id === id);
    if (!comment) throw new Error(`There is no comment ${id}`);
    const updatedAt = new Date(Math.max(this.now().getTime(), comment.updatedAt.getTime() + 1000));
    Object.assign(comment, { body, updatedAt, editor: editor ?? comment.user });
  }

  rename(name: string): void {
    this.formerNames.add(this.name);
    this.name = name;
  }

  /** The name and the payload of the event that tells of a new comment. */
  created(comment: GitHubComment): [string, object] {
    const subject = { number: comment.thread, title: TITLE };
    const repository = { id: this.id, full_name: this.name, private: this.isPrivate };
    const payload = { action: 'created', comment: toWire(comment), repository, sender: comment.user };
    return comment.kind === 'issues'
      ? ['issue_comment', { ...payload, issue: subject }]
      : ['pull_request_review_comment', { ...payload, pull_request: subject }];
  }
}

export function toWire({ id, thread, kind, inReplyTo, user, body, createdAt, updatedAt }: GitHubComment): object {
  const common = {
    id,
    node_id: `C_${id}`,
    user,
    body,
    created_at: toSeconds(createdAt),
    updated_at: toSeconds(updatedAt),
  };
  const url = `https://api.github.test/repos/acme/widgets/${kind}/${thread}`;
  if (kind === 'issues') return { ...common, issue_url: url };
  const hunk = '@@ -1,2 +1,2 @@\n import { pack } from "./pack.js";\n-pack();\n+await pack();';
  return {
    ...common,
    pull_request_url: url,
    in_reply_to_id: inReplyTo,
    path: 'src/build.ts',
    line: 2,
    diff_hunk: hunk,
  };
}
