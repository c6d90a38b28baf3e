import { type Model, type ModelSettings, type Provider, SetupError } from '@gatehouse/core';
import { chatCompletionsCall } from './chat-completions/call.js';
import { type KeyedCall, withApiKey } from './key.js';

const BASE_URLS: Record<Provider, string | undefined> = {
  'openai-compatible': undefined,
  openai: 'https://api.openai.com/v1',
  ollama: 'http://127.0.0.1:11434/v1',
  anthropic: 'https://api.anthropic.com/v1',
  google: 'https://generativelanguage.googleapis.com/v1beta',
};

export async function createModel(settings: ModelSettings): Promise<Model> {
  return withApiKey(settings, await callFor(settings, baseUrlOf(settings)));
}

async function callFor(settings: ModelSettings, baseUrl: URL): Promise<KeyedCall> {
  const { provider } = settings;
  if (provider !== 'anthropic' && provider !== 'google') return chatCompletionsCall(settings, baseUrl);

  const { aiSdkCall } = await import('./ai-sdk/call.js');
  const createProvider =
    provider === 'anthropic'
      ? (await import('@ai-sdk/anthropic')).createAnthropic
      : (await import('@ai-sdk/google')).createGoogle;
  return aiSdkCall(settings, baseUrl, createProvider);
}

export function baseUrlOf({ provider, name, baseUrl = BASE_URLS[provider] }: ModelSettings): URL {
  const url = URL.parse(baseUrl ?? '');
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new SetupError(
    `The model "${name}" needs a baseUrl that starts with http:// or https://. Set it in agent.json.`,
  );
}
