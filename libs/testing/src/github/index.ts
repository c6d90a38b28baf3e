import type { FakePlatform, Said } from '../fake-platform.js';
import { type FakeCall, startFakeServer } from '../fake-server.js';
import { BOT, type GitHubUser, person, Repository } from './repository.js';
import { type GitHubAnswer, RestApi, TOKEN } from './rest-api.js';
import { createDelivery, type GitHubDelivery, type HookEncoding, WEBHOOK_SECRET } from './webhooks.js';

export interface SaidOnGitHub extends Said {
  /** In place of the person that `from` picks. */
  author?: GitHubUser;
  /** Makes it a review comment on the pull request `thread`. */
  review?: { inReplyTo?: number };
}

export interface FakeGitHub extends FakePlatform {
  bot: GitHubUser;
  repository: Repository;
  /** The content type that the webhook is set to. */
  encoding: HookEncoding;
  /** Every call of the API, oldest first. */
  calls: FakeCall[];
  say(said: SaidOnGitHub): GitHubDelivery & { commentId: number };
  /** Signs any event, well formed or not. */
  event(name: string, payload: unknown): GitHubDelivery;
  /** The event for a comment that exists, as GitHub also sends for the bot's own. */
  echo(commentId: string): GitHubDelivery;
  /** Each of the next calls has no effect, and gets one of these answers. */
  answerNext(...answers: GitHubAnswer[]): void;
}

/** One repository, in which each thread is an issue or a pull request. */
export async function startFakeGitHub(): Promise<FakeGitHub> {
  const repository = new Repository();
  const api = new RestApi(repository);
  const server = await startFakeServer((call, response) => api.handle(call, response));
  const deliver = (event: [string, unknown]) => createDelivery(event, fake.encoding, () => fake.webhookUrl);

  const fake: FakeGitHub = {
    connection: {
      type: 'github',
      tokenEnvVar: 'GITHUB_TOKEN',
      webhookSecretEnvVar: 'GITHUB_WEBHOOK_SECRET',
      botNameEnvVar: 'GITHUB_BOT_NAME',
      apiBaseUrl: server.url,
    },
    env: { GITHUB_TOKEN: TOKEN, GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET, GITHUB_BOT_NAME: BOT.login },
    lacks: ['direct-messages'],
    bot: BOT,
    repository,
    encoding: 'json',
    calls: api.calls,
    senderId: (from) => String(person(from).id),
    say({ thread, from, text, mention = true, author = person(from), review }) {
      const body = mention ? `@${BOT.login} ${text}` : text;
      const comment = repository.add({ thread, kind: review ? 'pulls' : 'issues', ...review, user: author, body });
      return { ...deliver(repository.created(comment)), commentId: comment.id };
    },
    event: (name, payload) => deliver([name, payload]),
    echo(commentId) {
      const comment = repository.comments.find(({ id }) => String(id) === commentId);
      if (!comment) throw new Error(`There is no comment ${commentId}`);
      return deliver(repository.created(comment));
    },
    shown: (thread) =>
      repository.comments
        .filter((comment) => comment.thread === thread && comment.user === BOT)
        .map(({ id, body }) => ({ id: String(id), text: body, buttons: [] })),
    failSends: (...faults) => void api.faults.push(...faults),
    answerNext: (...answers) => void api.cannedAnswers.push(...answers),
    close: () => server.close(),
  };
  return fake;
}
