import { randomUUID } from 'node:crypto';
import { envelopeOf } from '@gatehouse/core';
import { startFakeModel, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import pg from 'pg';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  obey,
  ProgramThread,
  runsIn,
  type Service,
  startBot,
  toolFile,
  Visitor,
} from './support/index.js';

let deployment: Deployment;
let bot: Service;
let owner: Visitor;
/** The model refuses a call whose last message is one of these. */
const refused = new Set<unknown>();

beforeAll(async () => {
  const model = await closedAtEnd(
    startFakeModel({
      respond: (request) => (refused.has(request.messages.at(-1)?.content) ? { status: 400 } : obey(request)),
    }),
  );
  ({ deployment, bot } = await startBot({
    'agent.json': {
      ...agentOn(model),
      limits: { callsPerMinute: 10_000 },
      approvals: { refund: { decisions: ['approve', 'edit', 'reject'] } },
    },
    'gateways/mock.json': { type: 'mock', allowFrom: ['ada'], quota: false },
    ...toolFile('note'),
    ...toolFile('refund', { more: 'approval: true' }),
  }));
  owner = await Visitor.owner(bot);
});

const call = (method: string, path: string, body?: object, as = owner) =>
  as.call(method, `/workspaces/default${path}`, body);
const read = async (path: string, as = owner) => (await call('GET', path, undefined, as)).body;
const find = async (words: string) => (await read(`/search?q=${encodeURIComponent(words)}`)).items;
const idOf = async (text: string) =>
  (await until(async () => (await deployment.sql('SELECT id FROM messages WHERE text = $1', text))[0])).id;

async function answered(text: string) {
  const thread = new ProgramThread(bot, 'mock');
  await thread.say(text);
  await thread.nth('reply');
  return thread;
}

it('finds messages and replies by their words, page by page, and counts them in the overview', async () => {
  for (const text of ['Größe—of the walrus 海象', "the WALRUS & o'clock", 'note 41']) await answered(text);

  const first = await until(async () => {
    const page = await read('/search?q=walrus+echo&limit=1');
    return page.next && page;
  });
  const second = await read(`/search?q=walrus&limit=1&after=${first.next}`);

  expect(first.items).toMatchObject([
    { text: "the WALRUS & o'clock", reply: "echo: the WALRUS & o'clock", connection: 'mock' },
  ]);
  expect(second).toMatchObject({ items: [{ text: 'Größe—of the walrus 海象' }], next: null });
  expect(await find('GRÖßE 象')).toHaveLength(1);
  expect(await find('results did')).toMatchObject([{ text: 'note 41' }]);
  for (const nothing of ['&!', 'walrus penguin', 'default 0']) expect(await find(nothing)).toEqual([]);
  const { points } = await read('/overview?range=1h');
  const sum = (key: string) => points.reduce((total: number, point: any) => total + point[key], 0);
  expect([points.length, sum('received'), sum('answered')]).toEqual([60, 3, 3]);
  expect(sum('meanReplyMs')).toBeGreaterThan(0);
});

it('finds a message that commits after a later one', async () => {
  const slow = new pg.Client(deployment.servers.urls.database);
  await slow.connect();
  await slow.query(`
    BEGIN; INSERT INTO messages (id, workspace_id, thread_id, connection, platform_id, sender, in_group, text, reply_to, outcome, received_at)
    SELECT gen_random_uuid(), workspace_id, thread_id, connection, 'late', sender, false, 'tortoise', reply_to, 'said', now() FROM messages LIMIT 1`);
  await answered('hare');
  await find('hare');
  await slow.query('COMMIT');
  await slow.end();
  expect(await until(async () => (await find('tortoise'))[0])).toMatchObject({ reply: '' });
});

it('shows a request only to those who may see it, takes an edit, and traces the whole way', async () => {
  const thread = new ProgramThread(bot, 'mock');
  const { requestID } = await thread.ask('refund 5');
  const decide = (body: object, as = owner) => call('POST', `/approvals/${requestID}/decisions`, body, as);
  const member = await owner.invite('member');
  const [request] = (await read('/approvals')).items;

  expect(request).toMatchObject({ id: requestID, input: { amount: 5 }, mayDecide: true });
  expect(await read(`/traces/${request.message}`)).toMatchObject({
    state: 'pending',
    reason: expect.stringContaining('decide'),
  });
  expect((await read('/approvals', member)).items).toEqual([]);
  expect((await decide({ decision: 'approve' }, member)).status).toBe(404);
  expect((await decide({ decision: 'edit', editedData: { amount: -1 } })).status).toBe(400);
  expect((await decide({ decision: 'edit', editedData: { amount: 3 } })).body.outcome).toBe('edit');
  expect((await decide({ decision: 'approve' })).status).toBe(409);
  await deployment.settled();

  const { state, steps } = await read(`/traces/${request.message}`);
  expect(runsIn(deployment.folder)).toContain('refund 3');
  expect(state).toBe('answered');
  expect(steps.map(({ kind }: any) => kind).join(' ')).toMatch(
    /^received admitted queued model approval tool model ended( sent)+$/,
  );
  expect(steps.filter(({ at }: any) => !at)).toEqual([]);
});

it('says in the terminal why a message got no answer', async () => {
  await new ProgramThread(bot, 'mock', 'stranger').say('hello');
  const { id } = await until(
    async () => (await deployment.sql(`SELECT id FROM messages WHERE outcome = 'not_allowed'`))[0],
  );
  expect((await deployment.command('trace', id)).stdout).toMatch(/received[^]*admitted[^]*allowFrom/);
  expect((await call('GET', `/traces/${randomUUID()}`)).status).toBe(404);
  expect((await call('GET', '/traces/nonsense')).status).toBe(400);
});

it('retries a failed turn after what waits in its thread, and runs no tool again', async () => {
  refused.add('did note 7');
  const thread = new ProgramThread(bot, 'mock');
  await thread.say('note 7');
  await thread.nth('notice');
  const request = await thread.ask('refund 8');
  refused.clear();
  const [failed] = JSON.parse((await deployment.command('failed', 'list', '--json')).stdout);
  expect(failed).toMatchObject({ kind: 'turn', text: 'note 7', canRetry: true });

  expect((await deployment.command('failed', 'retry', failed.id)).code).toBe(0);
  expect((await call('POST', `/failed/${failed.id}/retry`, {})).status).toBe(404);
  await thread.decide(request, 'approve');
  await thread.nth('reply', 2);

  expect((await thread.all('reply')).map(({ text }) => text)).toEqual(['results: did refund 8', 'results: did note 7']);
  expect(runsIn(deployment.folder).filter((run) => run === 'note 7')).toHaveLength(1);
});

it('retries a failed delivery and a set-aside event, and drops what is not wanted', async () => {
  await answered('once more');
  const message = await idOf('once more');
  const [delivery] = await deployment.sql(
    `UPDATE deliveries SET state = 'failed', error = 'no', sent_ids = '[]' WHERE message_id = $1 RETURNING id`,
    message,
  );
  const [{ sender, reply_to: replyTo }] = await deployment.sql('SELECT * FROM messages WHERE id = $1', message);
  const event = {
    kind: 'message',
    platformId: 'p',
    thread: { key: 'k', isGroup: false },
    sender,
    replyTo,
    text: 'set aside',
    addressed: true,
  };
  const [whole, damaged] = [randomUUID(), randomUUID()];
  for (const [id, payload] of [
    [whole, JSON.stringify(envelopeOf('mock', event as any))],
    [damaged, '{'],
  ])
    await deployment.sql(
      `INSERT INTO set_aside_events (id, workspace_id, payload, reason) VALUES ($1, 'default', $2, 'why')`,
      id,
      payload,
    );
  refused.add('doomed');
  await new ProgramThread(bot, 'mock').say('doomed');
  const turn = await until(async () => (await read('/failed')).items[0]);

  expect((await read(`/traces/${message}`)).reason).toBe('The reply could not be sent: no');
  expect((await read('/failed?kind=delivery')).items).toMatchObject([{ id: delivery.id, reason: 'no' }]);
  expect((await read('/failed?kind=event')).items).toHaveLength(2);
  expect((await call('POST', `/failed/${damaged}/retry`, {})).status).toBe(409);
  for (const id of [delivery.id, whole]) await call('POST', `/failed/${id}/retry`, {});
  for (const id of [turn.id, damaged]) await call('DELETE', `/failed/${id}`, {});
  await deployment.settled();

  for (const name of [message, 'mock:p']) expect((await read(`/traces/${name}`)).state).toBe('answered');
  expect((await read('/overview')).now).toMatchObject({
    turns: { failed: 0 },
    deliveries: { failed: 0 },
    setAsideEvents: 0,
  });
});

it('says what changed on another replica, until the reader is removed', async () => {
  const viewer = await owner.invite('viewer');
  const { user } = (await viewer.call('GET', '/me')).body;
  const other = await deployment.run('api');
  const open = (workspace: string, headers = {}) =>
    fetch(`${other.url}/console/api/workspaces/${workspace}/events`, { headers });
  expect([(await open('default')).status, (await open('other', viewer.headers)).status]).toEqual([401, 404]);
  const { body } = await open('default', viewer.headers);
  let heard = '';
  const reading = body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (heard += text) }));

  await new ProgramThread(bot, 'mock').ask('refund 9');
  await deployment.sql(`INSERT INTO links VALUES ('default', 'a', 'b', $1, 'c', 'code')`, user.id);
  const [{ conversation }] = (await read('/approvals')).items;
  await until(() => [conversation, 'approvals', 'links'].every((word) => heard.includes(word)));
  await call('DELETE', `/members/${user.id}`, {});
  await reading;

  expect(heard).toMatch(/^data: {"kind":"ready"}[^]*{"kind":"ended"}\n\n$/);
});
