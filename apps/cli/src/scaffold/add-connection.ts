import { connectionSchema } from '@gatehouse/config';
import { offlineChannel } from '@gatehouse/connections';
import type { ChannelType } from '@gatehouse/core';
import { BotFolder } from './bot-folder.js';
import { Credentials } from './credentials.js';
import { Draft } from './draft.js';
import { chooseEntryName, type EntryFlags, writeEntry } from './entry.js';
import { givenValues, keysOf, readList } from './keys.js';
import { Questions } from './questions.js';
import { report, startStep } from './report.js';

function takesWebhooks(channelType: ChannelType, settings: Record<string, unknown>): boolean {
  const channel = offlineChannel(channelType, settings);
  return channel.webhook !== undefined && !channelType.descriptor.servesPrograms;
}

function webhookNotes(folder: BotFolder, type: string, name: string): string[] {
  const [first, second] = folder.gateways().filter(({ json }) => json.type === type);
  const notes = [`Its webhook URL is https://<your host>/webhooks/${type}/${name}`];
  if (first?.name === name && second) {
    const own = `/webhooks/${type}/${second.name}`;
    notes.push(`It is first by name, so /webhooks/${type} now leads to it. Make sure that ${second.name} uses ${own}`);
  }
  return notes;
}

export async function addConnection(
  type: string,
  channelType: ChannelType,
  path: string,
  flags: EntryFlags,
): Promise<void> {
  const { descriptor } = channelType;
  const folder = BotFolder.ofBot(path);
  const questions = new Questions(flags);
  const schema = connectionSchema(type, descriptor);
  const keys = keysOf(schema);
  const draft = new Draft(schema, { type, ...givenValues(keys, flags) });
  draft.checkGiven();

  const name = await chooseEntryName(folder, questions, type, flags.name);
  const credentials = new Credentials(folder, questions);
  for (const field of descriptor.credentials) {
    await credentials.gather(draft.values, {
      ...field,
      variable: credentials.variableFor(field.usualEnvVar, name),
      isRequired: draft.lacks(`${field.id}EnvVar`),
      given: flags[field.id] as string | undefined,
    });
  }
  for (const key of keys) {
    const isAskedFor = descriptor.asksFor?.includes(key.name);
    if (isAskedFor || draft.lacks(key.name)) await draft.ask(questions, key.name, key.description, key);
  }
  if (!draft.values.allowFrom && !descriptor.trustsSecretHolder) {
    questions.explain(`A sender is ${descriptor.sender.hint}. * admits everyone.`);
    const message = 'Who may talk to it? (commas between; Enter for nobody yet)';
    await draft.ask(questions, 'allowFrom', message, { read: readList });
  }
  const entry = draft.finish();
  const hasWebhook = takesWebhooks(channelType, entry);

  const { allowFrom = [], ...rest } = draft.values;
  const file = await writeEntry(folder, name, { ...rest, allowFrom }, credentials.variables);

  const done = [`Added the ${descriptor.displayName} connection ${file}`];
  if (hasWebhook) done.push(...webhookNotes(folder, type, name));
  if (entry.allowFrom.includes('*')) done.push('Everyone is admitted, because allowFrom holds "*".');
  else if (entry.allowFrom.length > 0) done.push('Nobody else is admitted until allowFrom names them.');
  const steps = [
    ...descriptor.setupSteps.map((step) => step.replaceAll('<name>', name)),
    ...credentials.steps,
    startStep(folder),
  ];
  for (const { name: key, description } of keys) {
    if (descriptor.asksFor?.includes(key) && draft.values[key] === undefined) {
      steps.unshift(`"${key}" is not set in ${file}. ${description}`);
    }
  }
  if (entry.allowFrom.length === 0 && !descriptor.trustsSecretHolder) {
    steps.push(
      `Nobody is admitted until allowFrom in ${file} names them. A sender is ${descriptor.sender.hint}. ` +
        'Write to the bot once, and its log shows the line that admits you.',
    );
  }
  report(done, steps);
}
