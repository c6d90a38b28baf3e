import type { InboundEvent, InboundMessage } from '@gatehouse/core';
import { ChannelHarness, failureOf, type FakeServer, startFakeServer } from '@gatehouse/testing';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { createEmulator, type Emulator } from 'emulate';
import twilio from './index.js';

const env = { SID: `AC${'0'.repeat(32)}`, TOKEN: 'emulated-token', FROM: '+15555550100' };
const PERSON = '+15555550123';

let emulator: Emulator;
let door: FakeServer;
let harness: ChannelHarness;
let connection: Record<string, unknown>;
const events: InboundEvent[] = [];

const simulate = (what: string, form: Record<string, string>) =>
  fetch(`${connection.apiBaseUrl as string}/_twilio/simulate/${what}`, {
    method: 'POST',
    headers: { authorization: `Basic ${btoa(`${env.SID}:${env.TOKEN}`)}` },
    body: new URLSearchParams(form),
  });

beforeAll(async () => {
  door = await startFakeServer(async ({ url, headers, bytes }, response) => {
    const request = { url: url.href, headers, body: bytes };
    const { webhook } = harness.channel;
    if (await webhook?.verify(request)) events.push(...((await webhook?.parse(request))?.events ?? []));
    response.end();
  });
  const publicUrl = `${door.url}/webhooks/twilio`;
  const account = { sid: env.SID, auth_token: env.TOKEN };
  const seed = { twilio: { account, phone_numbers: [{ phone_number: env.FROM, sms_url: publicUrl }] } };
  emulator = await createEmulator({ service: 'twilio', port: 0, hostname: '127.0.0.1', seed });
  const apiBaseUrl = `http://127.0.0.1:${new URL(emulator.url).port}`;
  connection = { accountSidEnvVar: 'SID', authTokenEnvVar: 'TOKEN', fromEnvVar: 'FROM', apiBaseUrl, publicUrl };
  harness = new ChannelHarness(twilio, { connection, env });
});

afterAll(() => Promise.all([emulator.close(), door.close()]));

it('hears, answers, finds, is told of a failure and catches up, on an emulator that we did not write', async () => {
  const since = new Date();
  await simulate('inbound-message', { From: PERSON, To: env.FROM, Body: 'Grüße + more' });
  expect(events).toMatchObject([{ kind: 'message', text: 'Grüße + more', sender: { id: PERSON } }]);
  const { replyTo, platformId, thread } = events[0] as InboundMessage;

  const reply = harness.part(replyTo, '**1 + 1** = 2');
  const sent = await harness.channel.send(reply);
  expect(await new ChannelHarness(twilio, { connection, env }).channel.findSent?.(reply, since)).toEqual(sent);

  await simulate('message-status', { MessageSid: sent.id, Status: 'undelivered' });
  expect(events.slice(1)).toMatchObject([{ kind: 'bounce', key: reply.key, thread }]);

  const caught: InboundEvent[] = [];
  const intake = { signal: new AbortController().signal, store: async (found: any[]) => void caught.push(...found) };
  await harness.channel.catchUp?.run(since, intake);
  expect(caught).toMatchObject([{ platformId, thread }]);
});

it('is diagnosed there, and refused with a wrong token', async () => {
  expect((await harness.channel.diagnose?.())?.findings.filter(({ level }) => level === 'error')).toEqual([]);
  const stranger = new ChannelHarness(twilio, { connection, env: { ...env, TOKEN: 'wrong' } });
  expect((await failureOf(stranger.channel.send(harness.part({ number: PERSON }, 'hi')))).kind).toBe('credentials');
});
