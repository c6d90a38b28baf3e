import { randomBytes } from 'node:crypto';
import { exposureSchema } from '@gatehouse/config';
import { BotFolder, freeName } from './bot-folder.js';
import { Credentials } from './credentials.js';
import { Draft } from './draft.js';
import { chooseEntryName, type EntryFlags, writeEntry } from './entry.js';
import { givenValues, keysOf } from './keys.js';
import { Questions } from './questions.js';
import { report, startStep } from './report.js';

export async function addExposure(path: string, flags: EntryFlags): Promise<void> {
  const folder = BotFolder.ofBot(path);
  const questions = new Questions(flags);
  const takenPaths = folder.gateways().map(({ json }) => json.exposes && json.path);
  const isTaken = (route: string) => Boolean(route) && takenPaths.includes(route);
  const schema = exposureSchema.refine((entry) => !isTaken(entry.path), {
    path: ['path'],
    error: 'Another exposure has this path.',
    params: { fix: 'Give each its own.' },
  });
  const entry: Record<string, unknown> = { exposes: 'agent', ...givenValues(keysOf(exposureSchema), flags) };
  const draft = new Draft(schema, entry);
  draft.checkGiven();

  const name = await chooseEntryName(folder, questions, 'api', flags.name);
  await draft.ask(questions, 'path', 'The path to serve it at', { usual: freeName('/agent', isTaken) });
  const credentials = new Credentials(folder, questions);
  if (!entry.public && !entry.apiKeyFile) entry.apiKeyEnvVar ??= credentials.variableFor('AGENT_API_KEY', name);
  const { path: route, apiKeyEnvVar: variable, public: isPublic } = draft.finish();

  let key = isPublic ? 'It is open to everyone, with no key.' : `Its key is in ${variable ?? 'the file you named'}.`;
  if (variable && !credentials.isSet(variable)) {
    credentials.variables.set(variable, randomBytes(32).toString('hex'));
    key = `Its new key is ${variable} in ${folder.show('.env')}`;
  }
  const file = await writeEntry(folder, name, entry, credentials.variables);

  const header = isPublic ? '' : ` -H 'X-API-Key: <key>'`;
  report(
    [`Added ${file}`, key],
    [startStep(folder), `Call it: curl http://127.0.0.1:3000${route}/invoke${header} -d '{"input": "hello"}'`],
  );
}
