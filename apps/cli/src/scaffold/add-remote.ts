import { remoteSchema } from '@gatehouse/config';
import { isObject } from '@gatehouse/core';
import { setAgent } from './add-model.js';
import { BotFolder } from './bot-folder.js';
import { Draft } from './draft.js';
import { withKey } from './json-text.js';
import { Questions } from './questions.js';
import { report, startStep } from './report.js';

export async function addRemote(path: string, { yes, ...flags }: { yes?: boolean }): Promise<void> {
  const folder = BotFolder.ofBot(path);
  const { remote: present } = folder.agent();
  const questions = new Questions({ yes });
  const draft = new Draft(remoteSchema, { ...(isObject(present) && present), ...flags });
  draft.checkGiven();
  await draft.ask(questions, 'protocol', 'Its protocol: ag-ui, a2a or langgraph');
  await draft.ask(questions, 'url', 'Its URL');
  const remote = draft.finish();

  const text = withKey(folder.text('agent.json'), ['model'], undefined);
  const done = await setAgent(folder, 'The remote agent', withKey(text, ['remote'], remote), new Map());
  const holder = remote.headersEnvVar ? `${remote.headersEnvVar} in .env` : remote.headersFile;
  report(done, [
    ...(holder ? [`See that ${holder} holds its headers as JSON, such as {"Authorization": "Bearer ..."}`] : []),
    `Try it: ${folder.command('doctor')}`,
    startStep(folder),
  ]);
}
