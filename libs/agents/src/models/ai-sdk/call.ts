import type { LanguageModelV4, LanguageModelV4CallOptions, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import type { ModelRequest, ModelSettings } from '@gatehouse/core';
import { authorOf } from '../history.js';
import type { KeyedCall } from '../key.js';
import { Output } from '../output.js';
import { Generation } from './generation.js';
import { toPrompt } from './prompt.js';
import { failureOf, fetchFor } from './transport.js';

type CreateProvider = (options: {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}) => (name: string) => Pick<LanguageModelV4, 'doStream'>;

export function aiSdkCall(settings: ModelSettings, baseUrl: URL, createProvider: CreateProvider): KeyedCall {
  const author = authorOf(settings);
  return async (request, apiKey) => {
    // A provider reads the environment for a URL or a key that is undefined, and not for an empty one.
    const model = createProvider({ baseURL: baseUrl.href, apiKey, fetch: fetchFor(request) })(settings.name);
    const generation = new Generation(new Output(request), author);
    const hangUp = new AbortController();
    const abortSignal = AbortSignal.any([request.signal, hangUp.signal]);
    try {
      for await (const part of partsOf(model, { ...callOptions(settings, request), abortSignal })) generation.add(part);
    } catch (error) {
      hangUp.abort();
      throw error;
    }
    return generation.reply();
  };
}

function callOptions(settings: ModelSettings, request: ModelRequest): LanguageModelV4CallOptions {
  return {
    prompt: toPrompt(request, authorOf(settings)),
    tools: request.tools.map(({ name, description, input }) => ({
      type: 'function',
      name,
      description,
      inputSchema: input,
    })),
    temperature: settings.temperature,
    maxOutputTokens: settings.maxOutputTokens,
  };
}

/** Only the provider's own errors are translated here, and not those of whoever reads the parts. */
async function* partsOf(
  model: Pick<LanguageModelV4, 'doStream'>,
  options: LanguageModelV4CallOptions,
): AsyncIterable<LanguageModelV4StreamPart> {
  try {
    const { stream } = await model.doStream(options);
    yield* stream.values({ preventCancel: true });
  } catch (error) {
    throw failureOf(error);
  }
}
