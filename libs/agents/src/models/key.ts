import { AgentFailure, type Model, type ModelReply, type ModelRequest, type ModelSettings } from '@gatehouse/core';

const MAX_DETAIL_LENGTH = 1000;
const UNFIT_FOR_HEADER = /[^ -~]/;

/** One call on one wire. The key is empty when there is none. */
export type KeyedCall = (request: ModelRequest, apiKey: string) => Promise<ModelReply>;

/** Gives each call the current key, and keeps it out of failures: servers quote the key that they refuse. */
export function withApiKey(settings: ModelSettings, call: KeyedCall): Model {
  return {
    async complete(request) {
      request.signal.throwIfAborted();
      const apiKey = settings.apiKey()?.trim() ?? '';
      if (UNFIT_FOR_HEADER.test(apiKey)) {
        throw new AgentFailure("the model's API key holds a line break or another character that cannot be sent");
      }
      try {
        return await call(request, apiKey);
      } catch (error) {
        request.signal.throwIfAborted();
        throw error instanceof AgentFailure ? fitForLog(error, apiKey) : error;
      }
    },
  };
}

function fitForLog(failure: AgentFailure, apiKey: string): AgentFailure {
  const { detail } = failure.details;
  if (detail) {
    failure.details.detail = (apiKey ? detail.replaceAll(apiKey, '[key]') : detail).slice(0, MAX_DETAIL_LENGTH);
  }
  return failure;
}
