import { basename } from 'node:path';
import { agentSchema } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import { BotFolder, jsonText, SCHEMA_FILES } from '../scaffold/bot-folder.js';
import { Credentials } from '../scaffold/credentials.js';
import { DEMO_AGENT, DEMO_DESCRIPTION } from '../scaffold/demo.js';
import { Draft } from '../scaffold/draft.js';
import type { ModelFlags } from '../scaffold/flags.js';
import { chooseModel, namesModel, PROVIDER_HINTS } from '../scaffold/model.js';
import { Questions } from '../scaffold/questions.js';
import { report } from '../scaffold/report.js';

const ANSWERERS = { demo: 'no account and no key; add a model later', ...PROVIDER_HINTS };

async function modelFor(flags: ModelFlags, questions: Questions, credentials: Credentials) {
  if (namesModel(flags)) return chooseModel(flags, questions, credentials);
  const provider = await questions.choice('Which model provider?', ANSWERERS, 'demo');
  return provider === 'demo' ? undefined : chooseModel({ provider }, questions, credentials);
}

export async function init(path: string, flags: ModelFlags & { name?: string }): Promise<void> {
  const folder = new BotFolder(path);
  const hasCode = folder.has('agent.ts');
  if (folder.has('agent.json')) {
    const advice = `Name another folder, or add to this bot: ${folder.command('add <type>')}`;
    throw new SetupError(`${folder.show('agent.json')} is there already. ${advice}`);
  }
  if (hasCode && namesModel(flags)) {
    const advice = `Leave out the model's flags. Afterwards, this puts a model in its place: ${folder.command('add model')}`;
    throw new SetupError(`${folder.show('agent.ts')} is an agent already. ${advice}`);
  }

  const questions = new Questions(flags);
  const credentials = new Credentials(folder, questions);
  const draft = new Draft(agentSchema, { name: flags.name });
  draft.checkGiven();
  await draft.ask(questions, 'name', "The bot's name", { usual: basename(folder.path) });
  const { name } = draft.finish();
  const model = hasCode ? undefined : await modelFor(flags, questions, credentials);
  const isDemo = !hasCode && !model;

  const agent = {
    $schema: `./${SCHEMA_FILES.agent}`,
    name,
    description: isDemo ? DEMO_DESCRIPTION : undefined,
    instructions: 'You are a helpful assistant in a chat. Be brief.',
    model,
  };
  await folder.apply({
    create: { 'agent.json': jsonText(agent), ...(isDemo && { 'agent.ts': DEMO_AGENT }) },
    variables: credentials.variables,
  });

  report(
    [`Started the bot ${name} in ${folder.path}`],
    [
      ...credentials.steps,
      `Talk to it: ${folder.command('chat')}`,
      ...(isDemo ? [`Put a model in the demo agent's place: ${folder.command('add model')}`] : []),
      `Connect a platform (add --help lists them): ${folder.command('add <type>')}`,
      `Run it: ${folder.command('up')}`,
    ],
  );
}
