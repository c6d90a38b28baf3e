import { isObject } from '@gatehouse/core';
import { BotFolder, freeName } from './bot-folder.js';
import { Credentials } from './credentials.js';
import { DEMO_DESCRIPTION } from './demo.js';
import type { ModelFlags } from './flags.js';
import { withKey } from './json-text.js';
import { chooseModel } from './model.js';
import { Questions } from './questions.js';
import { report, startStep } from './report.js';

/** Writes agent.json, sets any agent in code aside, and says what was done. */
export async function setAgent(
  folder: BotFolder,
  what: string,
  json: string,
  variables: Map<string, string>,
): Promise<string[]> {
  const text = folder.agent().description === DEMO_DESCRIPTION ? withKey(json, ['description'], undefined) : json;
  const aside = folder.has('agent.ts') && freeName('agent.ts.bak', (file) => folder.has(file));
  await folder.apply({ edit: { 'agent.json': text }, move: aside ? { 'agent.ts': aside } : {}, variables });
  return [
    `${what} is now set in ${folder.show('agent.json')}`,
    ...(aside ? [`The agent in code is kept as ${folder.show(aside)}`] : []),
  ];
}

export async function addModel(path: string, flags: ModelFlags): Promise<void> {
  const folder = BotFolder.ofBot(path);
  const agent = folder.agent();
  const questions = new Questions(flags);
  const credentials = new Credentials(folder, questions);
  const present = isObject(agent.model) ? agent.model : undefined;
  const model = await chooseModel(flags, questions, credentials, present);

  let text = folder.text('agent.json');
  if (!present) text = withKey(text, ['model'], model);
  else for (const [key, value] of Object.entries(model)) text = withKey(text, ['model', key], value);
  const done = await setAgent(folder, 'The model', withKey(text, ['remote'], undefined), credentials.variables);
  report(done, [...credentials.steps, startStep(folder), `Talk to it: ${folder.command('chat')}`]);
}
