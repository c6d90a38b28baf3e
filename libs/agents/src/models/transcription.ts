import {
  ChannelFailure,
  type FileRef,
  isObject,
  type Model,
  type ModelRequest,
  type ModelSettings,
  multipart,
  parseJson,
  filesIn,
  FILE_TIMEOUT_MS,
} from '@gatehouse/core';
import { http } from '@gatehouse/http';
import { connectionFailure, httpFailure, unreadableAnswer } from './failures.js';
import { baseUrlOf, createModel } from './index.js';
import { type KeyedCall, withApiKey } from './key.js';

const EXTENSIONS: Record<string, string> = { 'audio/mpeg': 'mp3', 'audio/mp4': 'm4a' };

/** OpenAI tells the format by the name's extension. */
const nameOf = ({ type }: FileRef) => `recording.${EXTENSIONS[type] ?? type.split('/')[1]}`;

function transcriptionsCall({ name: model }: ModelSettings, { origin, pathname, search }: URL): KeyedCall {
  const url = `${origin}${pathname.replace(/\/+$/, '')}/audio/transcriptions${search}`;
  return async ({ entries, files, signal }, apiKey) => {
    const file = filesIn(entries)[0] as FileRef;
    const open = () => (files as NonNullable<ModelRequest['files']>).open(file);
    const form = multipart({ model, response_format: 'json', file: { ...file, name: nameOf(file), open } });
    const headers = { ...form.headers, ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
    const answer = await http({
      method: 'POST',
      url,
      headers,
      body: form.body,
      signal,
      timeoutMs: FILE_TIMEOUT_MS,
    }).catch((error: unknown) => {
      throw error instanceof ChannelFailure ? connectionFailure(error, false) : error;
    });
    if (answer.status >= 300) throw httpFailure(answer.status, answer.headers, answer.text);
    const json = parseJson(answer.text);
    if (!isObject(json) || typeof json.text !== 'string') throw unreadableAnswer(answer.text);
    return { entry: { role: 'assistant', text: json.text } };
  };
}

/** A model that answers a request's one recording with its words. Google's hear by their usual wire. */
export async function createTranscriptionModel(settings: ModelSettings): Promise<Model> {
  if (settings.provider === 'google') return createModel(settings);
  return withApiKey(settings, transcriptionsCall(settings, baseUrlOf(settings)));
}
