import { BadInput, codeFence, type InboundMessage, isObject, parseJson, type WebhookRequest } from '@gatehouse/core';
import { z } from 'zod';
import { id, issueNumber, repositoryName, type ThreadAddress } from './address.js';
import { COLLABORATORS } from './descriptor.js';
import { holdsMarker } from './marker.js';
import { withoutMention } from './mention.js';

const MAX_HUNK_LINES = 12;
const MAX_HUNK_LINE_LENGTH = 200;

const repository = z.object({ id, full_name: repositoryName, private: z.boolean().optional() });
const located = z.object({ repository, installation: z.object({ id }).nullish() });
const issue = z.object({ number: issueNumber, title: z.string().default('') });
const comment = z.object({
  id,
  body: z.string(),
  created_at: z.string().optional(),
  // Null once the account is deleted.
  user: z.object({ id, login: z.string(), type: z.string().optional() }).nullable(),
});

const issueComment = located.extend({ comment, issue: issue.extend({ pull_request: z.unknown().optional() }) });
const reviewComment = located.extend({
  pull_request: issue,
  comment: comment.extend({
    in_reply_to_id: id.nullish(),
    path: z.string().default(''),
    line: z.int().nullish(),
    original_line: z.int().nullish(),
    diff_hunk: z.string().nullish(),
  }),
});

export type Repository = z.output<typeof repository>;

/** What an event tells us. It has a message only for a person's new comment. */
export interface Heard {
  repository: Repository;
  at?: number;
  message?: InboundMessage;
}

/** A comment, and where it was made. */
interface Located {
  repository: Repository;
  comment: z.output<typeof comment>;
  threadKey: string;
  replyTo: ThreadAddress;
  context: string;
}

const LOCATORS = new Map([
  ['issue_comment', locateIssueComment],
  ['pull_request_review_comment', locateReviewComment],
]);

export const COMMENT_EVENTS = [...LOCATORS.keys()];

/** `botName` is in lower case. */
export function parseWebhook(request: WebhookRequest, botName: string): Heard | undefined {
  const kind = String(request.headers['x-github-event']);
  if (kind === 'ping') return located.safeParse(payloadOf(request)).data;
  return LOCATORS.has(kind) ? parseEvent(kind, payloadOf(request), botName) : undefined;
}

export function parseEvent(kind: string, payload: unknown, botName: string): Heard | undefined {
  if (!isObject(payload) || typeof payload.action !== 'string') {
    throw new BadInput('The body is not a GitHub event: expected a JSON object with an "action".');
  }
  const found = payload.action === 'created' ? LOCATORS.get(kind)?.(payload) : undefined;
  if (!found) return undefined;
  const at = Date.parse(found.comment.created_at ?? '') || undefined;
  return { repository: found.repository, at, message: toMessage(kind, found, at, botName) };
}

function toMessage(
  kind: string,
  found: Located,
  sentAt: number | undefined,
  botName: string,
): InboundMessage | undefined {
  const { comment, threadKey, replyTo, context } = found;
  const { user, body } = comment;
  if (!user) return undefined;
  const login = user.login.toLowerCase();
  // With a personal token our comments are by a user, who may also talk to the bot. Only the marker tells them apart.
  if (user.type === 'Bot' || login === `${botName}[bot]` || holdsMarker(body)) return undefined;

  const text = withoutMention(body, botName);
  return {
    kind: 'message',
    platformId: `${kind}:${comment.id}`,
    thread: { key: threadKey, isGroup: true },
    // Anyone can register a login that would pass for someone else's id, or for our word in allowFrom.
    sender: {
      id: String(user.id),
      name: user.login,
      aliases: /^\d+$/.test(login) || login === COLLABORATORS ? [] : [login],
    },
    replyTo,
    sentAt,
    text: text ?? body,
    context,
    addressed: text !== undefined,
  };
}

function payloadOf({ headers, body }: WebhookRequest): unknown {
  const text = body.toString();
  const isForm = String(headers['content-type']).toLowerCase().startsWith('application/x-www-form-urlencoded');
  return parseJson(isForm ? (new URLSearchParams(text).get('payload') ?? '') : text);
}

function read<Payload>(schema: z.ZodType<Payload>, payload: unknown): Payload {
  const result = schema.safeParse(payload);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new BadInput(`The body is not a GitHub comment event. ${faults.join('; ')}`);
}

function locateIssueComment(payload: unknown): Located {
  const { repository, installation, issue, comment } = read(issueComment, payload);
  return {
    repository,
    comment,
    threadKey: `repo:${repository.id}:issue:${issue.number}`,
    replyTo: addressIn({ repository, installation }, issue.number),
    context: subjectOf(issue.pull_request ? 'Pull request' : 'Issue', repository, issue),
  };
}

function locateReviewComment(payload: unknown): Located {
  const { repository, installation, pull_request: pull, comment } = read(reviewComment, payload);
  const rootId = comment.in_reply_to_id ?? comment.id;
  const line = comment.line ?? comment.original_line;
  const context = [
    subjectOf('Pull request', repository, pull),
    `Review comment on ${comment.path}${line ? `, line ${line}` : ''}`,
  ];
  if (comment.diff_hunk) context.push(codeFence(endOfHunk(comment.diff_hunk), 'diff'));
  return {
    repository,
    comment,
    threadKey: `repo:${repository.id}:review-comment:${rootId}`,
    replyTo: addressIn({ repository, installation }, pull.number, rootId),
    context: context.join('\n'),
  };
}

function addressIn(
  { repository, installation }: z.output<typeof located>,
  number: number,
  rootId?: number,
): ThreadAddress {
  const isPublic = repository.private === false || undefined;
  return { repository: repository.full_name, number, rootId, installationId: installation?.id, isPublic };
}

function subjectOf(kind: string, { full_name }: Repository, { number, title }: z.output<typeof issue>): string {
  return `${kind} ${full_name}#${number}${title && `: ${title}`}`;
}

/** A hunk ends at the line that the comment is about. */
function endOfHunk(hunk: string): string {
  const lines = hunk.split('\n').slice(-MAX_HUNK_LINES);
  return lines.map((line) => line.slice(0, MAX_HUNK_LINE_LENGTH).toWellFormed()).join('\n');
}
