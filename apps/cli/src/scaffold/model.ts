import { modelSchema, USUAL_KEY_VARIABLES } from '@gatehouse/config';
import type { Provider } from '@gatehouse/core';
import type { Credentials } from './credentials.js';
import { Draft } from './draft.js';
import { flagOf, type ModelFlags } from './flags.js';
import type { Questions } from './questions.js';

export const PROVIDER_HINTS: Record<Provider, string> = {
  openai: 'needs an API key',
  anthropic: 'needs an API key',
  google: 'needs an API key',
  ollama: 'runs on this machine, with no key',
  'openai-compatible': "any other server with OpenAI's API",
};

export const namesModel = (flags: ModelFlags): boolean =>
  [flags.provider, flags.model, flags.baseUrl, flags.apiKeyEnvVar, flags.apiKeyFile].some((each) => each !== undefined);

/** The keys of `model` that say which model it is and how to reach it. Those that it must not have are undefined. */
export async function chooseModel(
  flags: ModelFlags,
  questions: Questions,
  credentials: Credentials,
  present: Record<string, unknown> = {},
): Promise<Record<string, unknown>> {
  const { provider, model: name, baseUrl, apiKeyEnvVar, apiKeyFile } = flags;
  const model: Record<string, unknown> = { provider, name, baseUrl, apiKeyEnvVar, apiKeyFile };
  const draft = new Draft(modelSchema, model, (key) => (key === 'name' ? '--model' : flagOf(key)));
  draft.checkGiven();

  const usualProvider = (present.provider as string | undefined) ?? (baseUrl && 'openai-compatible');
  model.provider ??= await questions.choice('Which provider?', PROVIDER_HINTS, usualProvider);
  const kept = (model.provider === present.provider ? present : {}) as Record<string, string | undefined>;
  if (draft.lacks('baseUrl') || kept.baseUrl) {
    await draft.ask(questions, 'baseUrl', 'Its URL, such as http://127.0.0.1:8000/v1', { usual: kept.baseUrl });
  }
  await draft.ask(questions, 'name', "The model's name, as the provider spells it", { usual: kept.name });

  // One server's key must not go to another.
  const isSameServer = kept === present && model.baseUrl === kept.baseUrl;
  if (isSameServer && (apiKeyEnvVar ?? apiKeyFile) === undefined) {
    Object.assign(model, { apiKeyEnvVar: kept.apiKeyEnvVar, apiKeyFile: kept.apiKeyFile });
  }
  const usualVariable = USUAL_KEY_VARIABLES[draft.finish().provider];
  if (model.provider !== 'ollama' || model.apiKeyEnvVar) {
    await credentials.gather(model, {
      id: 'apiKey',
      label: 'API key',
      hint: 'Your provider gives it out, usually under "API keys" in its console.',
      secret: true,
      variable: usualVariable ?? 'MODEL_API_KEY',
      isRequired: usualVariable !== undefined,
    });
  }
  return model;
}
