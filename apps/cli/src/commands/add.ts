import { CHANNEL_TYPES, loadChannelType } from '@gatehouse/channels';
import { connectionSchema, exposureSchema, nearest, quoted } from '@gatehouse/config';
import { type ChannelType, SetupError } from '@gatehouse/core';
import { Command } from 'commander';
import type { z } from 'zod';
import { addConnection } from '../scaffold/add-connection.js';
import { addExposure } from '../scaffold/add-exposure.js';
import { addModel } from '../scaffold/add-model.js';
import { addRemote } from '../scaffold/add-remote.js';
import {
  flagOf,
  folderArgument,
  QUOTING_NO_VALUES,
  refusedSecret,
  withModelFlags,
  yesOption,
} from '../scaffold/flags.js';
import { keysOf, optionsFor } from '../scaffold/keys.js';

function entryCommand(parent: Command, name: string, schema: z.ZodType): Command {
  const command = parent
    .command(name)
    .addArgument(folderArgument())
    .option('--name <name>', 'Its name, which its file in gateways/ takes too');
  for (const option of keysOf(schema).flatMap(optionsFor)) command.addOption(option);
  return command;
}

export function connectionCommand(parent: Command, type: string, channelType: ChannelType): void {
  const { descriptor } = channelType;
  const command = entryCommand(parent, type, connectionSchema(type, descriptor));
  for (const { id, label, secret } of descriptor.credentials) {
    if (secret) command.addOption(refusedSecret(id));
    else command.option(`${flagOf(id)} <text>`, `${label}, to be kept in .env`);
  }
  command
    .description(`connect the bot to ${descriptor.displayName}`)
    .addOption(yesOption())
    .addHelpText('after', `\nA sender in --allow-from is ${descriptor.sender.hint}. '*' admits everyone.`)
    .action((path, flags) => addConnection(type, channelType, path, flags));
}

/** Parses its own arguments, since its flags are known only once the channels have loaded. */
export async function add(args: string[]): Promise<void> {
  const program = new Command('gatehouse add')
    .description('Add a model, an HTTP API or a connection to a bot. "add <type> --help" lists the flags of each.')
    .usage('<type> [folder] [options]')
    .helpCommand(false)
    .configureOutput(QUOTING_NO_VALUES)
    .commandsGroup('Types:')
    .showHelpAfterError('--help lists the flags.');

  withModelFlags(program.command('model'))
    .description("set the agent's model, in place of agent.ts or of the present one")
    .addArgument(folderArgument())
    .action(addModel);
  program
    .command('remote')
    .description('use an agent that runs elsewhere, in place of the model or agent.ts')
    .addArgument(folderArgument())
    .option('--protocol <protocol>', 'ag-ui, a2a or langgraph')
    .option('--url <url>', 'where it is served')
    .option('--assistant-id <id>', "on LangGraph, the graph's name or an assistant's id")
    .option('--headers-env-var <variable>', 'the environment variable that holds its headers, as JSON')
    .option('--headers-file <path>', "a file that holds its headers, from the bot's folder")
    .addOption(refusedSecret('headers'))
    .addOption(yesOption())
    .action(addRemote);
  entryCommand(program, 'agent', exposureSchema)
    .description('serve the agent over HTTP, behind a new key')
    .addOption(refusedSecret('apiKey'))
    .addOption(yesOption())
    .action(addExposure);
  for (const type of CHANNEL_TYPES) connectionCommand(program, type, (await loadChannelType(type)) as ChannelType);

  const types = program.commands.map((command) => command.name());
  const [type] = args;
  if (type && !type.startsWith('-') && !types.includes(type)) {
    const known = `The nearest is "${nearest(type, types)}". Use one of: ${types.join(', ')}.`;
    throw new SetupError(`This is an unknown type${quoted(type)}. ${known}`);
  }
  await program.parseAsync(args, { from: 'user' });
}
