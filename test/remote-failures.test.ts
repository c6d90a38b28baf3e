import type { ServerResponse } from 'node:http';
import { createAgent, openRemote } from '@gatehouse/agents';
import { loadBot, readBot } from '@gatehouse/config';
import { type Entry, saidIn, TurnGoesOn } from '@gatehouse/core';
import { type FakeCall, REMOTE_PROTOCOLS, sendJson, startFakeRemote, startFakeServer, until } from '@gatehouse/testing';
import { describe, expect, it } from '@jest/globals';
import { botFolder, closedAtEnd, silentLog } from './support/index.js';

const TOKEN = 'a-token-for-one-host';
const RUN = { threadId: 't', runId: 'r' };

async function agentOf(
  remote: object,
  stallSeconds = 30,
  headers = JSON.stringify({ Authorization: `Bearer ${TOKEN}` }),
) {
  const folder = botFolder({
    'agent.json': {
      name: 'front',
      remote: { ...remote, headersEnvVar: undefined, headersFile: 'headers' },
      limits: { stallSeconds },
    },
    headers,
  });
  const agent = await createAgent(await loadBot(folder), silentLog);
  /** One attempt at a turn, in which every request gets this verdict. Gives the answer. */
  return async (
    transcript: Entry[] = [{ role: 'user', text: 'hello' }],
    { approved = true, signal = new AbortController().signal } = {},
  ) => {
    const host = {
      turnId: 'turn',
      earlier: async () => undefined,
      save: async () => {},
      decide: async (all) => all.map(() => ({ approved })),
    };
    const usage = { inputTokens: 0, outputTokens: 0 };
    await agent.run({
      transcript,
      history: [],
      identity: {},
      usage,
      signal,
      emit() {},
      async checkpoint() {},
      remote: () => host,
    } as any);
    return saidIn(transcript);
  };
}

const serving = (handle: (call: FakeCall, response: ServerResponse) => void) => closedAtEnd(startFakeServer(handle));
const sendEvents = (response: ServerResponse, ...events: object[]) =>
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));

it('fails when the agent is down', async () => {
  const server = await startFakeServer(() => undefined);
  await server.close();
  await Promise.all(
    REMOTE_PROTOCOLS.map(async (protocol) =>
      expect((await agentOf({ protocol, url: server.url }))()).rejects.toThrow('cannot be reached'),
    ),
  );
});

describe.each(REMOTE_PROTOCOLS)('%s', (protocol) => {
  it('fails when the agent stalls', async () => {
    let calls = 0;
    // The later call is the one that tries to cancel.
    const { url } = await serving((_, response) => calls++ > 0 && sendJson(response, 404, {}));
    await expect((await agentOf({ protocol, url }, 0.5))()).rejects.toThrow('was silent for 0.5 s');
  });

  it.each([
    ['text/html', '<html>Welcome</html>'],
    ['application/json', 'null'],
    ['application/json', '{"a": 1}'],
    ['text/event-stream', 'data: {"type": 7}\n\ndata: {{{\n\n'],
  ])('fails on nonsense: %s %j', async (type, body) => {
    const { url } = await serving((_, response) => response.writeHead(200, { 'content-type': type }).end(body));
    await expect((await agentOf({ protocol, url }))()).rejects.toThrow(/^the remote agent (sent|broke off|has a card)/);
  });

  it('names refused credentials, and does not quote them', async () => {
    const { url } = await serving(({ headers }, response) => sendJson(response, 401, headers.authorization));
    await expect((await agentOf({ protocol, url }))()).rejects.toMatchObject({
      message: 'the remote agent refused our credentials (401)',
      details: { detail: '"Bearer [secret]"' },
    });
  });

  it('follows no redirect', async () => {
    const calls: FakeCall[] = [];
    const other = await serving((call, response) => (calls.push(call), response.end()));
    const { url } = await serving((_, response) => response.writeHead(307, { location: other.url }).end());
    await expect((await agentOf({ protocol, url }))()).rejects.toThrow('redirects elsewhere');
    expect(calls).toEqual([]);
  });
});

it("calls no other host that an A2A agent's card names", async () => {
  const calls: FakeCall[] = [];
  const other = await serving((call, response) => (calls.push(call), response.end()));
  const supportedInterfaces = [{ url: other.url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
  const { url } = await serving((_, response) => sendJson(response, 200, { name: 'elsewhere', supportedInterfaces }));
  await expect((await agentOf({ protocol: 'a2a', url }))()).rejects.toThrow('points to another host');
  expect(calls).toEqual([]);
});

it.each([{ streaming: false }, { protocolBinding: 'HTTP+JSON' }, { protocolVersion: '0.3' }] as const)(
  'pauses, and rejoins after a hand-over, with an A2A agent of %j',
  async (options) => {
    const { remote, env, script } = await closedAtEnd(startFakeRemote('a2a', options));
    const attempt = await agentOf(remote, 30, env.AGENT_HEADERS);
    const release = script.hold('deploy web');
    const transcript: Entry[] = [{ role: 'user', text: 'deploy web' }];
    const first = new AbortController();
    const handedOver = attempt(transcript, first).catch((error) => error);
    await until(() => script.begun.length > 0);
    first.abort(new TurnGoesOn());
    await handedOver;
    release();
    expect(await attempt(JSON.parse(JSON.stringify(transcript)))).toBe('Deployed web.');
    expect([script.begun, script.cancelled]).toEqual([['deploy web'], []]);
  },
);

it.each(['ag-ui', 'a2a'] as const)(
  'cancels a run on %s that stalls, and sends it anew when its turn is retried',
  async (protocol) => {
    const { remote, env, script } = await closedAtEnd(startFakeRemote(protocol));
    const release = script.hold('think hard');
    const transcript: Entry[] = [{ role: 'user', text: 'think hard' }];
    await expect((await agentOf(remote, 2, env.AGENT_HEADERS))(transcript)).rejects.toThrow('was silent');
    await until(() => script.cancelled.length > 0);
    release();
    // A retry takes the unfinished answer off.
    expect(await (await agentOf(remote, 30, env.AGENT_HEADERS))(transcript.slice(0, 1))).toBe(
      'Let me see. It is hard.',
    );
  },
);

it('fails an AG-UI run whose stream ends before RUN_FINISHED', async () => {
  const half = { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'Half' };
  const { url } = await serving((_, response) => sendEvents(response, { type: 'RUN_STARTED', ...RUN }, half));
  await expect((await agentOf({ protocol: 'ag-ui', url }))()).rejects.toThrow(/broke off|not an answer/);
});

it.each([
  [true, { go: 1 }],
  [false, 'no'],
])(
  "sends `resume`'s payload and the agent's state back, and reads an answer from a snapshot: %s",
  async (approved, payload) => {
    const { url } = await serving(({ body }, response) => {
      const { resume, messages, state } = JSON.parse(body);
      const answer = { id: 'm', role: 'assistant', content: JSON.stringify([resume?.[0].payload, state]) };
      const outcome = resume ? undefined : { type: 'interrupt', interrupts: [{ id: 'i', reason: 'confirmation' }] };
      const told = resume
        ? { type: 'MESSAGES_SNAPSHOT', messages: [...messages, answer] }
        : { type: 'STATE_SNAPSHOT', snapshot: { step: 2 } };
      sendEvents(response, { type: 'RUN_STARTED', ...RUN }, told, { type: 'RUN_FINISHED', ...RUN, outcome });
    });
    const attempt = await agentOf({ protocol: 'ag-ui', url, resume: { approve: { go: 1 }, reject: 'no' } });
    expect(JSON.parse(await attempt(undefined, { approved }))).toEqual([payload, { step: 2 }]);
  },
);

it('lists the faults of a folder with a remote agent', async () => {
  const remote = {
    protocol: 'a2a',
    url: 'http://me:password@127.0.0.1',
    assistantId: 'agent',
    resume: { approve: true },
  };
  const { faults } = await readBot(botFolder({ 'agent.json': { name: 'front', remote }, 'agent.ts': '' }));
  expect(faults.map(({ key }) => key).toSorted()).toEqual([
    'remote',
    'remote.assistantId',
    'remote.resume.reject',
    'remote.url',
  ]);
});

it.each(['ag-ui', 'a2a'] as const)('tries an agent on %s for doctor, and starts no run', async (protocol) => {
  const { url, env, script } = await closedAtEnd(startFakeRemote(protocol));
  const folder = botFolder({ right: env.AGENT_HEADERS, wrong: '{}' });
  const probe = async (headersFile: string) =>
    (await openRemote(folder, { protocol, url, headersFile })).probe(new AbortController().signal);
  expect(await probe('right')).toMatch(/It is reached|Its card names it scripted/);
  await expect(probe('wrong')).rejects.toThrow('refused our credentials');
  await expect(probe('missing')).rejects.toThrow('its headers cannot be used');
  expect(script.heard).toEqual([]);
});
