import { type ChannelDescriptor, httpUrl } from '@gatehouse/core';
import { z } from 'zod';

const settings = z.object({
  apiBaseUrl: httpUrl
    .default('https://api.github.com')
    .describe('The REST API. On GitHub Enterprise Server it is https://HOST/api/v3.'),
});

export type Settings = z.output<typeof settings>;

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'GitHub',
  credentials: [
    {
      id: 'token',
      label: 'Personal access token',
      hint: 'Settings > Developer settings > Personal access tokens, with write access to issues and pull requests',
      secret: true,
      usualEnvVar: 'GITHUB_TOKEN',
    },
    {
      id: 'webhookSecret',
      label: 'Webhook secret',
      hint: "A long random text of your choice, which you also enter in the webhook's settings",
      secret: true,
      usualEnvVar: 'GITHUB_WEBHOOK_SECRET',
    },
    {
      id: 'botName',
      label: 'Bot name',
      hint: "The name that people write after @ to call the bot: usually the login of the token's account",
      secret: false,
      usualEnvVar: 'GITHUB_BOT_NAME',
    },
  ],
  settings,
  sender: { pattern: /^[a-z\d][\w-]*$/i, hint: 'a numeric user id, or a login with no @' },
  chat: { pattern: /^[\w-]+\/[\w.-]+#[1-9]\d*$/, hint: 'an issue, such as "acme/widgets#12"' },
  setupSteps: [
    'Create a GitHub account for the bot, and give it access to the repositories.',
    'As that account, create a personal access token with write access to issues and pull requests.',
    "In the repository or organization, open Settings > Webhooks > Add webhook, and enter this connection's webhook URL and the secret.",
    'Select the events "Issue comments" and "Pull request review comments".',
  ],
};
