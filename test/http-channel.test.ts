import { type FakeCall, sendJson, startFakeServer, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  obey,
  ProgramThread,
  runsIn,
  type Service,
  signed,
  startBot,
  startObedientModel,
  toolFile,
} from './support/index.js';

interface Callback extends FakeCall {
  json: any;
}

const SECRET = 'a-secret-for-the-tests';
const EVENTS = '/gateways/shop/events';

let deployment: Deployment;
let bot: Service;
const callbacks: Callback[] = [];
const callbackStatuses: number[] = [];

beforeAll(async () => {
  const model = await startObedientModel();
  model.respond = (request) => (request.messages.at(-1)?.content === 'fail' ? { status: 400 } : obey(request));
  const receiver = await closedAtEnd(
    startFakeServer((call, response) => {
      callbacks.push({ ...call, json: JSON.parse(call.body) });
      sendJson(response, callbackStatuses.shift() ?? 200, {});
    }),
  );
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model, { approvals: { payout: { quorum: 2 }, staffed: { approvers: ['team:ada'] } } }),
      'gateways/shop.json': {
        type: 'http',
        secretEnvVar: 'SECRET',
        callbackUrl: `${receiver.url}/hook/`,
        gatewaySession: { policy: 'reject' },
      },
      'gateways/short.json': { type: 'http', secretEnvVar: 'OTHER', requestTTLSeconds: 1 },
      'gateways/strict.json': {
        type: 'http',
        secretEnvVar: 'SECRET',
        callbackUrl: receiver.url,
        allowFrom: ['ada'],
        quota: { messagesPerHour: 1 },
      },
      'gateways/unset.json': { type: 'http', secretEnvVar: 'UNSET' },
      'gateways/team.json': { type: 'mock' },
      ...toolFile('refund', { more: 'approval: true' }),
      ...toolFile('payout'),
      ...toolFile('staffed'),
    },
    { SECRET, OTHER: 'another-secret-altogether', UNSET: '' },
  ));
});

const thread = () => new ProgramThread(bot, 'shop', 'ada', SECRET);
const callback = ({ threadID }: ProgramThread, type: string) =>
  until(() => callbacks.find(({ json }) => json.context.threadID === threadID && json.event.type === type));

it('takes a signed event, and posts the signed answer to the callback', async () => {
  const body = JSON.stringify({ text: '**hello**', userID: 'u1', conversationID: 'c1', threadID: 't1' });
  const headers = signed(SECRET, body);
  const answer = await bot.post('/gateways/http/events', body, {
    ...headers,
    'x-signature': headers['x-signature'].toUpperCase(),
  });

  expect(answer).toMatchObject({
    status: 202,
    body: { accepted: 1, messages: [{ id: expect.any(String), threadId: 't1' }] },
  });
  expect([answer.headers.get('x-gateway-name'), answer.headers.get('x-thread-id')]).toEqual(['shop', 't1']);
  const posted = await until(() => callbacks[0]);
  expect(posted.url.pathname).toBe('/hook/');
  expect(posted.json).toMatchObject({
    event: { type: 'response.completed', executionID: expect.any(String), data: { content: 'echo: **hello**' } },
    context: {
      gateway: 'shop',
      conversationID: 'c1',
      threadID: 't1',
      userID: 'u1',
      messageID: answer.body.messages[0].id,
    },
  });
  const { 'x-timestamp': timestamp, 'x-nonce': nonce } = posted.headers;
  expect(posted.headers).toMatchObject(
    signed(SECRET, posted.body, { timestamp: Number(timestamp), nonce: String(nonce) }),
  );
});

it('refuses what is unsigned, forged, stale or malformed, stores none of it, and spends no nonce on it', async () => {
  const body = JSON.stringify({ text: 'refused', threadID: 'refused' });
  const now = Math.floor(Date.now() / 1000);
  const nonce = 'kept';
  const statuses = [
    await bot.post(EVENTS, body),
    await bot.post(EVENTS, body, signed('wrong', body, { nonce })),
    await bot.post(EVENTS, body, signed(SECRET, body, { nonce, timestamp: now - 400 })),
    await bot.post(EVENTS, body, signed(SECRET, body, { nonce, timestamp: now + 400 })),
    await bot.post('/gateways/unset/events', body, signed('', body)),
    await bot.get('/gateways/shop/replies?threadID=t1'),
    await bot.post(EVENTS, '{', signed(SECRET, '{', { nonce })),
    await bot.post('/gateways/nothing/events', body, signed(SECRET, body)),
  ].map(({ status }) => status);

  expect(statuses).toEqual([401, 401, 401, 401, 401, 401, 400, 404]);
  expect((await bot.post(EVENTS, '{"text":"kept"}', signed(SECRET, '{"text":"kept"}', { nonce }))).status).toBe(202);
  await until(async () => (await deployment.sql(`SELECT FROM messages WHERE text = 'kept'`)).length);
  expect(await deployment.sql(`SELECT FROM messages WHERE text = 'refused'`)).toEqual([]);
});

it('takes a request once, however it is replayed, and after Redis is wiped', async () => {
  const body = JSON.stringify({ text: 'once' });
  const headers = signed(SECRET, body);
  const racing = await Promise.all(Array.from({ length: 10 }, () => bot.post(EVENTS, body, headers)));
  await deployment.wipeRedis();

  expect(racing.filter(({ status }) => status === 202)).toHaveLength(1);
  expect((await bot.post(EVENTS, body, headers)).status).toBe(401);
});

it('retries a callback under one event id, and reports a failed turn', async () => {
  const chat = thread();
  await until(async () => (await deployment.status()).backlog.deliveries.unsent === 0);
  callbackStatuses.push(500, 503);
  await chat.say('fail');
  await chat.nth('notice');

  const attempts = callbacks.filter(({ json }) => json.context.threadID === chat.threadID);
  expect(attempts.map(({ json }) => json.event.type)).toEqual(Array(3).fill('execution.failed'));
  expect(new Set(attempts.map(({ json }) => json.event.id)).size).toBe(1);
  expect(new Set(attempts.map(({ headers }) => headers['x-nonce'])).size).toBe(3);
});

it('lets the holder of the secret read and decide a request', async () => {
  const chat = thread();
  await chat.say('refund 1');
  const request = (await callback(chat, 'approval.requested')).json.event.data;
  const path = `/interactions/${request.requestID}`;

  expect((await chat.get(path)).body).toMatchObject({
    requestID: request.requestID,
    interactionType: 'tool_approval',
    allowedDecisions: ['approve', 'reject'],
    pendingAction: { toolName: 'refund', toolArgs: { amount: 1 } },
    status: 'pending',
    threadID: chat.threadID,
    agentID: 'tester',
  });
  await chat.say('are you there?');
  expect((await callback(chat, 'message.rejected')).json.event.data.reason).toBe('busy');
  const refusals = [
    await bot.get(path),
    await new ProgramThread(bot, 'short', 'ada', 'another-secret-altogether').decide(request, 'approve'),
    await chat.decide(request, 'approve', { requestID: 'of-another-request' }),
    await chat.decide(request, 'approve_always'),
    await chat.decide(request, 'maybe'),
    await chat.decide({ requestID: 'unknown' }, 'approve'),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([401, 401, 400, 400, 400, 404]);

  const decided = await chat.decide(request, 'approve', { decidedBy: 'someone', reason: 'fine' });
  expect(decided.body).toMatchObject({
    requestID: request.requestID,
    decision: 'approve',
    reason: 'fine',
    threadID: chat.threadID,
  });
  const { event } = (await callback(chat, 'response.completed')).json;
  expect(event).toMatchObject({ executionID: decided.body.executionID, data: { content: 'results: did refund 1' } });
  expect((await chat.decide(request, 'reject')).status).toBe(409);
  expect((await chat.get(path)).body.status).toBe('resolved');
});

it('counts one secret as one vote, and a label as nobody', async () => {
  const [quorum, staffed] = [thread(), thread()];
  const request = await quorum.ask('payout 1');
  expect((await quorum.decide(request, 'approve', { decidedBy: 'ada' })).status).toBe(200);
  expect((await quorum.decide(request, 'approve', { decidedBy: 'bob' })).status).toBe(409);
  expect((await staffed.decide(await staffed.ask('staffed 1'), 'approve', { decidedBy: 'ada' })).status).toBe(403);
  expect(runsIn(deployment.folder)).toEqual(['refund 1']);
});

it("expires a request at the connection's own limit, and pages replies for a program with no callback", async () => {
  const chat = new ProgramThread(bot, 'short', 'ada', 'another-secret-altogether');
  const request = await chat.ask('refund 2');
  await chat.nth('notice');
  expect((await chat.decide(request, 'approve')).status).toBe(410);

  const [first] = await chat.all();
  const { body } = await chat.get(`/gateways/short/replies?threadID=${chat.threadID}&after=${first.id}`);
  expect(body.replies.map(({ kind }: any) => kind)).toEqual(['decision', 'notice']);
  expect((await chat.get(`/gateways/short/replies?threadID=another&after=${first.id}`)).status).toBe(400);
});

it('takes no decision from the words that a program passes on, and offers none', async () => {
  const chat = thread();
  const { code } = await chat.ask('refund 8');
  const elsewhere = thread();
  await chat.say('approve');
  await elsewhere.say(`approve ${code}`, 'customer');

  expect((await chat.nth('notice')).notice).toBe('busy');
  expect((await elsewhere.nth('reply')).text).toBe(`echo: approve ${code}`);
  expect((await chat.nth('approval')).text).toMatch(/```$/);
  expect(runsIn(deployment.folder)).not.toContain('refund 8');
});

it('has no quota unless one is set, and tells the program of every refusal', async () => {
  const post = (connection: string, userID?: string) =>
    thread().post(`/gateways/${connection}/events`, { text: connection, userID });
  await Promise.all(Array.from({ length: 70 }, () => post('shop')));
  for (const userID of [...Array(3).fill('ada'), ...Array(12).fill('outsider')]) await post('strict', userID);
  await until(() => callbacks.filter(({ json }) => json.event.data.content === 'echo: shop').length === 70);
  const told = () => callbacks.filter(({ json }) => json.context.gateway === 'strict').map(({ json }) => json.event);
  await until(() => told().length === 15);

  const rejected = told().filter(({ type }) => type === 'message.rejected');
  expect(rejected.map(({ data }) => String(data.reason)).sort()).toEqual([
    ...Array(12).fill('notAllowed'),
    ...Array(2).fill('overQuota'),
  ]);
});
