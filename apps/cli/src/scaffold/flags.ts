import { PROVIDERS, SetupError } from '@gatehouse/core';
import { Argument, type Command, Option, type OutputConfiguration } from 'commander';

export interface ModelFlags {
  provider?: string;
  model?: string;
  baseUrl?: string;
  apiKeyEnvVar?: string;
  apiKeyFile?: string;
  yes?: boolean;
}

/** `botTokenEnvVar` is `--bot-token-env-var`. */
export const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

export const folderArgument = (): Argument => new Argument('[folder]', "the bot's folder").default('.');

export const yesOption = (): Option => new Option('-y, --yes', 'ask nothing, and take the defaults');

/** The flag that people try for a secret, so that they hear where it goes instead. */
export function refusedSecret(id: string): Option {
  const flag = flagOf(id);
  return new Option(`${flag} <secret>`).hideHelp().argParser(() => {
    throw new SetupError(
      `${flag} is not taken, because arguments show in the shell's history and the process list. ` +
        `Enter the secret at the prompt, or put it in .env and name its variable with ${flag}-env-var.`,
    );
  });
}

/** Commander quotes what it cannot place, and that may be a pasted secret. */
export const QUOTING_NO_VALUES: OutputConfiguration = {
  outputError: (text, write) =>
    write(text.replace(/(unknown option '(?:--[^=']*|-.)).*'/, "$1'").replace(/(but got \d+):.*/s, '$1.\n')),
};

export function withModelFlags(command: Command): Command {
  return command
    .configureOutput(QUOTING_NO_VALUES)
    .option('--provider <provider>', PROVIDERS.join(', '))
    .option('--model <name>', 'the name of the model, as its provider spells it')
    .option('--base-url <url>', "the model's API, which openai-compatible needs")
    .option('--api-key-env-var <variable>', 'the environment variable that holds the API key')
    .option('--api-key-file <path>', "a file that holds the API key, from the bot's folder")
    .addOption(refusedSecret('apiKey'))
    .addOption(yesOption());
}
