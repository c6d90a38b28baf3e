import type { APIApplicationCommand } from 'discord-api-types/v10';
import type { Api } from './transport.js';

const CHAT_INPUT = 1;
const TEXT_OPTION = { type: 3, name: 'text', description: 'What to do, such as help, new or stop', required: true };
const IN_SERVERS_AND_OUR_DMS = [0, 1];

export async function commandStatus(api: Api, applicationId: string, name: string) {
  const commands = await api<APIApplicationCommand[]>('GET', `/applications/${applicationId}/commands`);
  const same = commands.find((command) => command.name === name && Number(command.type) === CHAT_INPUT);
  if (!same) return 'missing';
  return same.options?.length === 1 && same.options[0]?.name === TEXT_OPTION.name ? 'ours' : 'taken';
}

/** Adds one command. A bulk overwrite would delete the app's others, and a post replaces one of the same name. */
export async function registerCommand(api: Api, applicationId: string, name: string) {
  const status = await commandStatus(api, applicationId, name);
  if (status !== 'missing') return status;
  await api('POST', `/applications/${applicationId}/commands`, {
    json: {
      name,
      type: CHAT_INPUT,
      description: 'Give the bot a command',
      options: [TEXT_OPTION],
      contexts: IN_SERVERS_AND_OUR_DMS,
    },
  });
  return 'ours';
}
