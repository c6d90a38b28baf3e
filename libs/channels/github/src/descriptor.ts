import { type ChannelDescriptor, httpUrl } from '@gatehouse/core';
import { z } from 'zod';

const settings = z.object({
  apiBaseUrl: httpUrl
    .default('https://api.github.com')
    .describe('The REST API. On GitHub Enterprise Server it is https://HOST/api/v3.'),
});

export type Settings = z.output<typeof settings>;

/** In `allowFrom`: whoever may push to the repository of the comment. */
export const COLLABORATORS = 'collaborators';

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'GitHub',
  credentials: [
    {
      id: 'appId',
      label: 'App ID',
      hint: "For a GitHub App, in place of a token: the App ID on the App's General page",
      secret: false,
      usualEnvVar: 'GITHUB_APP_ID',
      optional: true,
    },
    {
      id: 'privateKey',
      label: "App's private key",
      hint: "For a GitHub App: the .pem file from Private keys on the App's General page, with \\n for each line end",
      secret: true,
      usualEnvVar: 'GITHUB_PRIVATE_KEY',
      optional: true,
    },
    {
      id: 'token',
      label: 'Personal access token',
      hint: 'Settings > Developer settings > Personal access tokens, with write access to issues and pull requests',
      secret: true,
      usualEnvVar: 'GITHUB_TOKEN',
      optional: true,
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
      hint: "The name that people write after @ to call the bot: the login of the token's account, or the App's slug",
      secret: false,
      usualEnvVar: 'GITHUB_BOT_NAME',
    },
  ],
  settings,
  check(_, has) {
    const required = (id: string, fix: string) =>
      has(id) ? [] : [{ key: `${id}EnvVar`, problem: 'This key is required.', fix }];
    if (!has('appId') && !has('privateKey')) {
      return required(
        'token',
        'Add "tokenEnvVar": "GITHUB_TOKEN", or for a GitHub App "appIdEnvVar" and "privateKeyEnvVar".',
      );
    }
    if (has('token')) {
      return [{ key: 'tokenEnvVar', problem: 'Both a token and an App are named.', fix: 'Keep one of the two.' }];
    }
    return [
      ...required('appId', 'An App needs its ID too. Add "appIdEnvVar": "GITHUB_APP_ID".'),
      ...required(
        'privateKey',
        'An App needs its key too. Add "privateKeyEnvVar": "GITHUB_PRIVATE_KEY", or "privateKeyFile".',
      ),
    ];
  },
  sender: { pattern: /^[a-z\d][\w-]*$/i, hint: 'a numeric user id, or a login with no @' },
  vouches: { pattern: /^collaborators$/i, hint: '"collaborators" for all who may push to the repository' },
  chat: { pattern: /^[\w-]+\/[\w.-]+#[1-9]\d*$/, hint: 'an issue, such as "acme/widgets#12"' },
  setupSteps: [
    'With a token: create an account for the bot, give it access to the repositories, and as that account create a personal access token with write access to issues and pull requests.',
    'With an App: create it under Settings > Developer settings > GitHub Apps, with write access to issues and pull requests. Generate a private key, and install the App on the repositories.',
    "Enter this connection's webhook URL and the secret: in the App's settings, or with a token under Settings > Webhooks of the repository or organization.",
    'Select the events "Issue comments" and "Pull request review comments".',
  ],
  consoleUrl: 'https://github.com/settings/apps',
  whileDown:
    'Comments of up to three days are fetched afterwards; with a token, only from repositories heard from before.',
};
