import { BadInput, codeFence, type InboundMessage, isObject, parseJson, type WebhookRequest } from '@gatehouse/core';
import { z } from 'zod';
import { id, issueNumber, repositoryName, type ThreadAddress } from './address.js';
import { holdsMarker } from './marker.js';
import { withoutMention } from './mention.js';

const MAX_HUNK_LINES = 12;
const MAX_HUNK_LINE_LENGTH = 200;

const repository = z.object({ id, full_name: repositoryName });
const issue = z.object({ number: issueNumber, title: z.string().default('') });
const comment = z.object({
  id,
  body: z.string(),
  created_at: z.string().optional(),
  // Null once the account is deleted.
  user: z.object({ id, login: z.string(), type: z.string().optional() }).nullable(),
});

const issueComment = z.object({ repository, comment, issue: issue.extend({ pull_request: z.unknown().optional() }) });
const reviewComment = z.object({
  repository,
  pull_request: issue,
  comment: comment.extend({
    in_reply_to_id: id.nullish(),
    path: z.string().default(''),
    line: z.int().nullish(),
    original_line: z.int().nullish(),
    diff_hunk: z.string().nullish(),
  }),
});

/** A comment, and where it was made. */
interface Located {
  comment: z.output<typeof comment>;
  threadKey: string;
  replyTo: ThreadAddress;
  context: string;
}

const LOCATORS = new Map([
  ['issue_comment', locateIssueComment],
  ['pull_request_review_comment', locateReviewComment],
]);

/** Undefined for anything but a person's new comment. `botName` is in lower case. */
export function parseWebhook(request: WebhookRequest, botName: string): InboundMessage | undefined {
  const kind = String(request.headers['x-github-event']);
  const locate = LOCATORS.get(kind);
  if (!locate) return undefined;
  const payload = payloadOf(request);
  if (payload.action !== 'created') return undefined;

  const { comment, threadKey, replyTo, context } = locate(payload);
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
    // Anyone can register a login of digits alone, and it would pass for someone else's id.
    sender: { id: String(user.id), name: user.login, aliases: /^\d+$/.test(login) ? [] : [login] },
    replyTo,
    sentAt: Date.parse(comment.created_at ?? '') || undefined,
    text: text ?? body,
    context,
    addressed: text !== undefined,
  };
}

function payloadOf({ headers, body }: WebhookRequest): Record<string, unknown> {
  const text = body.toString();
  const isForm = String(headers['content-type']).toLowerCase().startsWith('application/x-www-form-urlencoded');
  const payload = parseJson(isForm ? (new URLSearchParams(text).get('payload') ?? '') : text);
  if (isObject(payload) && typeof payload.action === 'string') return payload;
  throw new BadInput('The body is not a GitHub event: expected a JSON object with an "action".');
}

function read<Payload>(schema: z.ZodType<Payload>, payload: unknown): Payload {
  const result = schema.safeParse(payload);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new BadInput(`The body is not a GitHub comment event. ${faults.join('; ')}`);
}

function locateIssueComment(payload: unknown): Located {
  const { repository, issue, comment } = read(issueComment, payload);
  return {
    comment,
    threadKey: `repo:${repository.id}:issue:${issue.number}`,
    replyTo: { repository: repository.full_name, number: issue.number },
    context: `${issue.pull_request ? 'Pull request' : 'Issue'} ${repository.full_name}#${issue.number}: ${issue.title}`,
  };
}

function locateReviewComment(payload: unknown): Located {
  const { repository, pull_request: pull, comment } = read(reviewComment, payload);
  const rootId = comment.in_reply_to_id ?? comment.id;
  const line = comment.line ?? comment.original_line;
  const context = [
    `Pull request ${repository.full_name}#${pull.number}: ${pull.title}`,
    `Review comment on ${comment.path}${line ? `, line ${line}` : ''}`,
  ];
  if (comment.diff_hunk) context.push(codeFence(endOfHunk(comment.diff_hunk), 'diff'));
  return {
    comment,
    threadKey: `repo:${repository.id}:review-comment:${rootId}`,
    replyTo: { repository: repository.full_name, number: pull.number, rootId },
    context: context.join('\n'),
  };
}

/** A hunk ends at the line that the comment is about. */
function endOfHunk(hunk: string): string {
  const lines = hunk.split('\n').slice(-MAX_HUNK_LINES);
  return lines.map((line) => line.slice(0, MAX_HUNK_LINE_LENGTH).toWellFormed()).join('\n');
}
