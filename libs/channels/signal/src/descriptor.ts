import { type ChannelDescriptor, httpUrl } from '@gatehouse/core';
import { z } from 'zod';

const settings = z.object({
  httpUrl: httpUrl
    .default('http://127.0.0.1:8080')
    .describe('Where "signal-cli daemon --http" listens. It has no authentication, so keep it on a private network.'),
  noteToSelf: z
    .boolean()
    .default(false)
    .describe('Answer what you write in Note to Self, where signal-cli is linked to your own account.'),
});

export type Settings = z.output<typeof settings>;

const PERSON = String.raw`[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\+\d{5,15}`;

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Signal',
  credentials: [
    {
      id: 'account',
      label: 'Phone number',
      hint: 'The number that signal-cli is registered or linked with, such as +15550100.',
      secret: false,
      usualEnvVar: 'SIGNAL_ACCOUNT',
      expectedPrefix: '+',
      prefixError: 'Write the Signal account as a number with its country code, such as +15550100.',
    },
  ],
  settings,
  asksFor: ['httpUrl'],
  sender: {
    pattern: new RegExp(`^(${PERSON})$`),
    hint: 'a Signal account id (a UUID), or a number such as "+15550123"',
  },
  chat: {
    directWith: (id) => id,
    pattern: new RegExp(String.raw`^(${PERSON}|group:[\w+/]+=*)$`),
    hint: 'a Signal account id, a number such as "+15550123", or "group:<group id>"',
  },
  setupSteps: [
    'Install the latest signal-cli. Register a number with it, or link it to your phone with "signal-cli link".',
    'Run "signal-cli -a <number> daemon --http 127.0.0.1:8080 --receive-mode=on-connection --no-receive-stdout". In any other receive mode, what arrives while Gatehouse is down is lost.',
    'Write to the number from another account. To write from the same account, in Note to Self, set "noteToSelf": true.',
  ],
  consoleUrl: 'https://github.com/AsamK/signal-cli/wiki/Quickstart',
  personalNotes: ['asked:'],
  whileDown: 'It waits at Signal if the daemon has --receive-mode=on-connection; one sent around a crash can be lost.',
  messagesPerHour: 120,
};
