import { Readable } from 'node:stream';
import type { EntryFile, FileKind, ModelRequest } from '@gatehouse/core';
import {
  askModel,
  dataEvents,
  type FakeFile,
  type ModelWire,
  openEventStream,
  samplePdf,
  samplePng,
  sampleVoice,
  startModelWire,
} from '@gatehouse/testing';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { createModel } from './index.js';
import { createTranscriptionModel } from './transcription.js';

const [png, pdf, voice] = [samplePng(1001), samplePdf(1002), sampleVoice(1003)];
const base64 = ({ bytes }: FakeFile) => bytes.toString('base64');
const GOOGLE_ANSWER = { candidates: [{ content: { parts: [{ text: 'words' }] }, finishReason: 'STOP' }] };

let wire: ModelWire;
beforeAll(async () => {
  wire = await startModelWire();
});
afterAll(() => wire.close());

const settings = (provider: any) => ({ provider, name: 'any', baseUrl: wire.url, apiKey: () => 'secret' });
const sent = () => wire.calls.at(-1)?.body as any;

function asking(...files: [FakeFile, FileKind][]): Partial<ModelRequest> {
  const refs = files.map(([{ name, type, bytes }, kind], index): EntryFile => ({
    id: String(index),
    name,
    type,
    kind,
    size: bytes.length,
    expiresAt: 0,
    tokens: 0,
  }));
  return {
    entries: [{ role: 'user', text: 'größe?', files: refs }],
    files: {
      has: async () => true,
      open: ({ id }) =>
        Readable.from([[0, 1], [1, 101], [101]].map((range) => files[Number(id)][0].bytes.subarray(...range))),
    },
  };
}

it('sends Anthropic images and documents, and reports its refusal', async () => {
  wire.answer = (response) => response.writeHead(413).end('request_too_large');
  const call = askModel(await createModel(settings('anthropic')), asking([png, 'image'], [pdf, 'pdf']));
  await expect(call).rejects.toMatchObject({ details: { retryable: false, detail: 'request_too_large' } });
  expect(wire.calls.at(-1)?.headers['x-api-key']).toBe('secret');
  expect(sent().messages[0].content).toMatchObject([
    { type: 'text', text: 'größe?' },
    { type: 'image', source: { type: 'base64', media_type: 'image/png', data: base64(png) } },
    { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: base64(pdf) } },
  ]);
});

it('sends Google files inline', async () => {
  wire.answer = (response) => openEventStream(response).end(dataEvents(GOOGLE_ANSWER));
  await askModel(await createModel(settings('google')), asking([png, 'image'], [pdf, 'pdf']));
  expect(sent().contents[0].parts.slice(1)).toEqual(
    [png, pdf].map((file) => ({ inlineData: { mimeType: file.type, data: base64(file) } })),
  );
});

it('has Google transcribe by its usual wire', async () => {
  wire.answer = (response) => openEventStream(response).end(dataEvents(GOOGLE_ANSWER));
  const { entry } = await askModel(await createTranscriptionModel(settings('google')), asking([voice, 'audio']));
  expect(entry.text).toBe('words');
  expect(sent().contents[0].parts[1]).toEqual({ inlineData: { mimeType: 'audio/ogg', data: base64(voice) } });
});
