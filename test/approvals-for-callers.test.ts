import { DECISIONS } from '@gatehouse/core';
import { type FakeModel, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  type Deployment,
  gatehouse,
  obey,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  toolFile,
} from './support/index.js';

const KEY = { 'x-api-key': 'the-key-of-the-tests' };
const eventsOf = (text: string) => [...text.matchAll(/^data: (\{.*)$/gm)].map(([, json = '']) => JSON.parse(json));
const contentOf = (text: string) =>
  eventsOf(text)
    .map((event) => event.choices?.[0].delta.content ?? '')
    .join('');

let model: FakeModel;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  model = await startObedientModel();
  model.respond = (request) => {
    const script = obey(request);
    return typeof script === 'string' ? script : { ...script, text: 'One moment.' };
  };
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model, { approvals: { refund: { decisions: DECISIONS } } }),
      'gateways/keyed.json': { exposes: 'agent', path: '/keyed', apiKeyEnvVar: 'KEY' },
      'gateways/open.json': { exposes: 'agent', path: '/open-to-all', public: true },
      // With a channel, `up` does not ask in its terminal.
      'gateways/chat.json': { type: 'mock' },
      ...toolFile('refund'),
    },
    { KEY: KEY['x-api-key'] },
  ));
});

it('pauses a stream for approval, and streams the rest of the turn on resume', async () => {
  const paused = await bot.post('/keyed/stream', { input: 'refund 1', threadId: 'a' }, KEY);
  const events = eventsOf(paused.text);
  const fragments = events.flatMap((event) => event.choices?.[0].delta.tool_calls ?? []);
  expect(fragments.map((call) => call.function.arguments).join('')).toBe('{"amount":1}');
  expect(events.at(-1)).toMatchObject({
    type: 'middleware_stop',
    pendingActions: [{ toolName: 'refund', toolArgs: { amount: 1 } }],
  });
  expect((await bot.get('/keyed/pending?threadId=a', KEY)).body.pending).toBe(true);
  expect((await bot.post('/keyed/invoke', { input: 'hello?', threadId: 'a' }, KEY)).status).toBe(409);
  expect((await bot.post('/keyed/resume', { threadId: 'a', decision: 'approve' })).status).toBe(401);

  const rest = await bot.post('/keyed/resume', { threadId: 'a', decision: 'approve' }, KEY);

  expect(contentOf(paused.text) + contentOf(rest.text)).toBe('One moment.\n\nresults: did refund 1');
  expect(rest.text).not.toContain('event: reset');
  expect((await bot.post('/keyed/resume', { threadId: 'a', decision: 'approve' }, KEY)).status).toBe(409);
});

it('answers /invoke with the open request, and /resume with JSON when asked to', async () => {
  const { body } = await bot.post('/keyed/invoke', { input: 'refund 2' }, KEY);
  expect(body).toMatchObject({ success: true, pending: true });
  const rest = await bot.post(
    '/keyed/resume',
    { threadId: body.threadId, decision: 'reject' },
    { ...KEY, accept: 'application/json' },
  );
  expect(rest.body.output).toMatch(/rejected/);
});

it('neither shows a request to a caller of a public exposure nor lets them decide it', async () => {
  const { text } = await bot.post('/open-to-all/stream', { input: 'refund 3', threadId: 'b' });

  expect(contentOf(text)).toMatch(/needs approval first/);
  expect(text).not.toMatch(/refund|middleware_stop/);
  expect((await bot.get('/open-to-all/pending?threadId=b')).body.pending).toBe(false);
  expect((await bot.post('/open-to-all/resume', { threadId: 'b', decision: 'approve' })).status).toBe(409);
  expect(runsIn(deployment.folder)).not.toContain('refund 3');
});

it('asks in `gatehouse chat`, by key or word, and cancels after three bad answers', async () => {
  const input = [
    'refund 4',
    'A',
    'refund 5',
    'what',
    'Reject',
    'refund 6',
    'x',
    'y',
    'z',
    'refund 7',
    'e {"amount": 8}',
    'refund 9',
    'as',
    'refund 10',
  ];
  const { stdout, stderr } = await gatehouse(['chat', deployment.folder], {
    env: deployment.env,
    input: `${input.join('\n')}\n`,
  });

  expect(stdout).toMatch(/wants to run refund with:\n\{\n {2}"amount": 4\n\}\n\[a\] approve/);
  expect(stderr).toContain('I have stopped');
  expect(runsIn(deployment.folder).slice(1)).toEqual(['refund 4', 'refund 8', 'refund 9', 'refund 10']);
});

it('keeps a lasting grant to its thread for a caller who gives no user id', async () => {
  const invoke = async (threadId: string) =>
    (await bot.post('/keyed/invoke', { input: 'refund 31', threadId }, KEY)).body;
  await invoke('granted');
  await bot.post('/keyed/resume', { threadId: 'granted', decision: 'approve_always' }, KEY);

  expect((await invoke('granted')).pending).toBeUndefined();
  expect((await invoke('not-granted')).pending).toBe(true);
});

it.each([
  ['has no channel', {}],
  ['has a cli entry', { 'gateways/terminal.json': { type: 'cli' }, 'gateways/chat.json': { type: 'mock' } }],
])('asks in the terminal of `up` when the bot %s', async (_, files) => {
  const own = await startBot({
    'agent.json': agentOn(model),
    'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
    ...toolFile('refund', { more: 'approval: true' }),
    ...files,
  });
  await own.bot.post('/agent/invoke', { input: 'refund 1' });
  await own.bot.prints(/wants to run refund with:[^]*\[a\] approve {2}\[r\] reject {2}\[q\] cancel/);
  expect(runsIn(own.deployment.folder)).toEqual([]);

  own.bot.child.stdin.write('a\n');

  expect(await until(() => runsIn(own.deployment.folder)[0])).toBe('refund 1');
});
