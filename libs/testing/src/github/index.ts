import type { FakePlatform, Said } from '../fake-platform.js';
import { type FakeCall, startFakeServer } from '../fake-server.js';
import type { GitHubAnswer } from './answers.js';
import { App } from './app.js';
import { BOT, type GitHubUser, person, Repository } from './repository.js';
import { RestApi, TOKEN } from './rest-api.js';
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
  /** Present when the bot is an App. */
  app?: App;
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
export async function startFakeGitHub({ asApp = false } = {}): Promise<FakeGitHub> {
  const repository = new Repository();
  const app = asApp ? new App(repository) : undefined;
  const api = new RestApi(repository, app);
  const server = await startFakeServer((call, response) => api.handle(call, response));
  const deliver = (event: [string, unknown]) => {
    const logged = app?.log(...event);
    return createDelivery(logged?.event ?? event, fake.encoding, () => fake.webhookUrl, logged?.onAnswer);
  };

  const fake: FakeGitHub = {
    connection: {
      type: 'github',
      ...(app
        ? { appIdEnvVar: 'GITHUB_APP_ID', privateKeyEnvVar: 'GITHUB_PRIVATE_KEY' }
        : { tokenEnvVar: 'GITHUB_TOKEN' }),
      webhookSecretEnvVar: 'GITHUB_WEBHOOK_SECRET',
      botNameEnvVar: 'GITHUB_BOT_NAME',
      apiBaseUrl: server.url,
    },
    env: {
      ...(app ? { GITHUB_APP_ID: String(app.id), GITHUB_PRIVATE_KEY: app.privateKey } : { GITHUB_TOKEN: TOKEN }),
      GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET,
      GITHUB_BOT_NAME: BOT.login,
    },
    lacks: ['direct-messages'],
    bot: api.bot,
    app,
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
        .filter((comment) => comment.thread === thread && comment.user === api.bot)
        .map(({ id, body }) => ({ id: String(id), text: body, buttons: [] })),
    failSends: (...faults) => void api.faults.push(...faults),
    answerNext: (...answers) => void api.cannedAnswers.push(...answers),
    close: () => server.close(),
  };
  return fake;
}
