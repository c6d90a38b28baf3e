import { DECISIONS } from '@gatehouse/core';
import { type FakeModel, until } from '@gatehouse/testing';
import { afterEach, beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  type Deployment,
  openTo,
  ProgramThread,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  toolFile,
  writeFiles,
} from './support/index.js';

const mock = { connection: { type: 'mock' } };
const gated = { more: 'approval: true' };

let model: FakeModel;
let deployment: Deployment;
let bot: Service;
let replica: Service;

beforeAll(async () => {
  model = await startObedientModel();
  const approvals = {
    any: { decisions: DECISIONS },
    brief: { expiresIn: '1s' },
    ruled: {},
    slow: { approvers: ['staff:fay'], sendTo: { connection: 'staff', chat: 'slow' } },
    payout: { approvers: ['group:finance'], quorum: 2, decisions: ['approve', 'reject', 'edit'] },
    audited: {
      approvers: ['chat:ada', 'staff:fay'],
      notRequester: true,
      sendTo: { connection: 'staff', chat: 'desk' },
      waitingText: 'We are on it.',
    },
  };
  const named = { allowFrom: ['ada', 'bob', '*'] };
  ({ deployment, bot } = await startBot({
    'agent.json': agentOn(model, { approvals, groups: { finance: ['chat:ada', 'chat:bob', 'chat:cyd'] } }),
    'gateways/chat.json': openTo(mock, named),
    'gateways/staff.json': { type: 'mock' },
    'gateways/impatient.json': openTo(mock, { ...named, gatewaySession: { policy: 'interrupt' } }),
    ...toolFile('note'),
    ...toolFile('ruled'),
    ...toolFile('slow', { waits: true }),
    'tools/typed.ts': `export default { description: 'x', approval: true, run: ({ amount }) => 'a set of ' + amount.keys().next().value,
      input: { '~standard': { version: 1, vendor: 'own', jsonSchema: { input: () => ({ type: 'object' }) },
        validate: ({ amount }) => ({ value: { amount: new Set([amount]) } }) } } }`,
    ...toolFile('refund', { more: 'approval: ({ amount }) => amount > 100' }),
    ...Object.assign({}, ...['any', 'brief', 'payout', 'audited'].map((name) => toolFile(name, gated))),
  }));
  replica = await deployment.up();
});

afterEach(() => {
  if (model.refusals.length > 0) throw new Error(model.refusals.join('\n'));
});

const thread = (user = 'ada', connection = 'chat') => new ProgramThread(bot, connection, user);
const timesRun = (run: string) => runsIn(deployment.folder).filter((each) => each === run).length;
const openRequests = async () => JSON.parse((await deployment.command('approvals', 'list', '--json')).stdout);

it('asks only where the tool says so, shows the arguments, and runs it once approved', async () => {
  const chat = thread();
  await chat.say('refund 50');
  await chat.nth('reply');
  const request = await chat.ask('refund 150');

  expect((await chat.nth('approval')).text).toContain('"amount": 150');
  expect(request).toMatchObject({
    allowedDecisions: ['approve', 'reject'],
    pendingAction: { toolName: 'refund', toolArgs: { amount: 150 } },
  });
  expect(timesRun('refund 150')).toBe(0);
  await chat.say('Approve.');
  expect((await chat.nth('reply', 2)).text).toBe('results: did refund 150');
  expect((await chat.nth('decision')).text).toBe(`${request.code}: approved by ada.`);

  await chat.say('approve');
  expect((await chat.nth('notice')).notice).toBe('decisionLate');
  expect(timesRun('refund 150')).toBe(1);
});

it('gates a tool that says nothing of approval once a rule names it', async () => {
  expect((await thread().ask('ruled 1')).pendingAction.toolName).toBe('ruled');
});

it('on a rejection runs the free call, skips the gated one, and ends the turn normally', async () => {
  const chat = thread();
  const { code } = await chat.ask('refund 151 + note 1');
  await chat.say(`reject ${code} too much`);

  expect((await chat.nth('reply')).text).toMatch(/^results: .*rejected. Reason: too much \| did note 1$/);
  expect(timesRun('refund 151')).toBe(0);
  await chat.say('thanks');
  await chat.say('cancel');
  expect((await chat.nth('reply', 3)).text).toBe('echo: cancel');
});

it('holds several requests in a thread, each with its code', async () => {
  const chat = thread();
  const first = await chat.ask('refund 152 + refund 153');
  const second = (await chat.nth('approval', 2)).request;

  await chat.say('approve');
  expect((await chat.nth('notice')).text).toContain(`${first.code}, ${second.code}`);
  await chat.say('approve Z9ZZZ');
  expect((await chat.nth('notice', 2)).notice).toBe('decisionUnknown');
  await chat.say(`approve ${second.code.toLowerCase()}`);
  await until(() => timesRun('refund 153'));
  await chat.say('reject');
  expect((await chat.nth('reply')).text).toMatch(/rejected. \| did refund 153$/);
});

it('tells someone who writes meanwhile why it waits, and answers them afterwards', async () => {
  const chat = thread();
  const request = await chat.ask('refund 154');
  await chat.say('approve my holiday too, please');
  expect((await chat.nth('notice')).notice).toBe('waitingForDecision');

  await chat.decide(request, 'approve');
  await chat.nth('reply', 2);
  expect((await chat.all('reply')).map(({ text }) => text)).toEqual([
    'results: did refund 154',
    'echo: approve my holiday too, please',
  ]);
});

it('withdraws the request of a turn that is interrupted', async () => {
  const chat = thread('ada', 'impatient');
  const request = await chat.ask('refund 155');
  await chat.say('forget it');

  expect((await chat.nth('reply')).text).toBe('echo: forget it');
  expect((await chat.nth('decision')).request.outcome).toBe('void');
  expect((await chat.decide(request, 'approve')).status).toBe(409);
  expect(timesRun('refund 155')).toBe(0);
});

it('refuses someone else, and a decision that is not offered, and stays open', async () => {
  const chat = thread();
  const request = await chat.ask('refund 156');
  await chat.say('approve', 'bob');
  await chat.say('approve always');

  await chat.nth('notice', 2);
  expect((await chat.all('notice')).map(({ notice }) => notice)).toEqual(['decisionForbidden', 'decisionNotOffered']);
  expect((await chat.get(`/interactions/${request.requestID}`)).body.status).toBe('pending');
});

it('runs edited arguments, takes bad ones as a rejection, and ends the turn on cancel', async () => {
  const chat = thread();
  await chat.say(`edit ${(await chat.ask('any 1')).code} {"amount": 2}`);
  expect((await chat.nth('reply')).text).toMatch(/changed the arguments to {"amount":2}.*\ndid any 2/);

  const invalid = await chat.decide(await chat.ask('any 3'), 'edit', {
    editedData: { correctedArgs: { amount: 'lots' } },
  });
  expect(invalid.body.decision).toBe('reject');
  expect((await chat.nth('reply', 2)).text).toMatch(/rejected.*not valid/);

  await chat.decide(await chat.ask('any 4'), 'cancel');
  expect((await chat.nth('notice')).notice).toBe('cancelled');
  expect(runsIn(deployment.folder).filter((run) => /^any \d$/.test(run))).toEqual(['any 2']);
});

it('keeps a grant to its thread or its person, until it is revoked', async () => {
  const [first, second] = [thread('bob'), thread('bob')];
  await first.decide(await first.ask('any 10'), 'approve_session');
  await first.nth('reply');
  await first.say('any 11');
  expect((await first.nth('reply', 2)).text).toBe('results: did any 11');

  await second.decide(await second.ask('any 12'), 'approve_always');
  await second.nth('reply');
  const third = thread('bob');
  await third.say('any 13');
  expect((await third.nth('reply')).text).toBe('results: did any 13');
  expect(await thread('ada').ask('any 14')).toBeDefined();

  const grants = JSON.parse((await deployment.command('approvals', 'grants', '--json')).stdout);
  const lasting = grants.find(({ threadId }: any) => !threadId);
  expect(lasting).toMatchObject({ person: 'chat:bob', tool: 'any' });
  expect((await deployment.command('approvals', 'revoke', lasting.id)).code).toBe(0);
  expect(await third.ask('any 15')).toBeDefined();
});

it('lets a request expire, tells the thread, and refuses a late decision', async () => {
  const chat = thread();
  const request = await chat.ask('brief 1');

  expect((await chat.nth('notice')).notice).toBe('approvalExpired');
  expect((await chat.decide(request, 'approve')).status).toBe(410);
  expect((await chat.get(`/interactions/${request.requestID}`)).status).toBe(410);
  await chat.say('next');
  expect((await chat.nth('reply')).text).toBe('echo: next');
  expect(timesRun('brief 1')).toBe(0);
});

it('counts one vote for each approver, and voids the votes and the code on an edit', async () => {
  const chat = thread();
  const request = await chat.ask('payout 1');
  expect((await chat.decide(request, 'approve')).body.status).toBe('pending');
  expect((await chat.decide(request, 'approve')).status).toBe(409);
  expect((await chat.decide(request, 'approve', { decidedBy: 'eve' })).status).toBe(403);

  await chat.decide(request, 'edit', { decidedBy: 'bob', editedData: { amount: 2 } });
  const again = (await chat.nth('approval', 2)).request;
  expect(again.pendingAction.toolArgs).toEqual({ amount: 2 });
  await chat.say(`approve ${request.code}`, 'cyd');
  expect((await chat.nth('notice')).notice).toBe('decisionUnknown');
  expect(timesRun('payout 2')).toBe(0);

  await chat.say(`approve ${again.code}`);
  await chat.nth('reply');
  expect([timesRun('payout 1'), timesRun('payout 2')]).toEqual([0, 1]);
});

it('hides the request from a stranger, who goes on talking and gets the outcome later', async () => {
  const chat = thread('stranger');
  await chat.say('refund 157');
  expect((await chat.nth('notice')).notice).toBe('waiting');
  const request = (await openRequests()).find(({ threadID }: any) => threadID === chat.threadID);
  expect((await chat.decide(request, 'approve')).status).toBe(403);
  await chat.say('any news?');
  expect((await chat.nth('reply')).text).toBe('echo: any news?');

  expect((await deployment.command('approvals', 'decide', request.code, 'approve')).code).toBe(0);
  expect((await chat.nth('reply', 2)).text).toBe('results: did refund 157');
  expect((await chat.all()).map(({ kind }) => kind)).toEqual(['notice', 'reply', 'reply']);
  expect(await deployment.command('approvals', 'decide', request.code, 'reject')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already'),
  });
});

it('sends a request to staff, where an approver who is not the requester decides it', async () => {
  const chat = thread();
  const desk = Object.assign(thread('fay', 'staff'), { threadID: 'desk' });
  const request = await chat.ask('audited 1');

  expect((await chat.nth('notice')).text).toBe('We are on it.');
  expect((await chat.decide(request, 'approve')).status).toBe(403);
  expect((await desk.nth('approval')).request.code).toBe(request.code);
  await desk.say('approve');
  expect((await chat.nth('reply')).text).toBe('results: did audited 1');
  expect((await desk.nth('decision')).text).toContain('approved by fay');
});

it('lets one of 50 racing decisions on two replicas win', async () => {
  const chat = thread();
  const request = await chat.ask('refund 158');

  const answers = await Promise.all(
    Array.from({ length: 50 }, (_, n) =>
      chat.decide(request, n % 4 < 2 ? 'approve' : 'reject', {}, n % 2 ? bot : replica),
    ),
  );

  const winners = answers.filter(({ status }) => status === 200);
  expect(winners).toHaveLength(1);
  expect(answers.filter(({ status }) => status === 409)).toHaveLength(49);
  await chat.nth('reply');
  expect(timesRun('refund 158')).toBe(winners[0]?.body.decision === 'approve' ? 1 : 0);
  expect(await chat.all('decision')).toHaveLength(1);
});

it("shows the model's arguments where the schema makes what JSON cannot hold, and runs what it makes", async () => {
  const [named, stranger] = [thread(), thread('stranger')];
  const request = await named.ask('typed 7');
  expect(request.pendingAction.toolArgs).toEqual({ amount: 7 });
  await named.say('approve');
  expect((await named.nth('reply')).text).toBe('results: a set of 7');

  await stranger.say('typed 8');
  await stranger.nth('notice');
  const [{ code }] = await deployment.sql(`SELECT code FROM approvals WHERE input = '{"amount":8}' AND tool = 'typed'`);
  await deployment.command('approvals', 'decide', code, 'approve');
  expect((await stranger.nth('reply')).text).toBe('results: a set of 8');
});

it('lets no requester interrupt or stop a call that staff have approved', async () => {
  const chat = thread('customer', 'impatient');
  await chat.say('slow 1');
  await chat.nth('notice');
  const [{ code }] = await deployment.sql(`SELECT code FROM approvals WHERE tool = 'slow'`);
  await thread('fay', 'staff').say(`approve ${code}`);
  await until(() => timesRun('slow 1'));

  await chat.say('any news?');
  await chat.say('/stop');
  expect((await chat.nth('notice', 2)).notice).toBe('nothingToStop');
  writeFiles(deployment.folder, { 'slow-1.go': '' });

  await chat.nth('reply', 2);
  expect((await chat.all('reply')).map(({ text }) => text)).toEqual(['results: did slow 1', 'echo: any news?']);
});

it('gives the agent words that only look like a decision', async () => {
  const asker = thread();
  const { code } = await asker.ask('refund 901');
  const other = thread('bob');
  await other.say(`cancel ${code} order`);
  expect((await other.nth('reply')).text).toBe(`echo: cancel ${code} order`);

  await asker.say('reject');
  await asker.nth('reply');
  await asker.say('cancel B2BXX order');
  expect((await asker.nth('reply', 2)).text).toBe('echo: cancel B2BXX order');
});
