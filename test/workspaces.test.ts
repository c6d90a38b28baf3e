import { Vault } from '@gatehouse/bus';
import { isPublicAddress } from '@gatehouse/http';
import { sendJson, startFakeServer, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { Objm } from '@nats-io/obj';
import {
  type AdminClient,
  type AdministeredBot,
  closedAtEnd,
  ProgramThread,
  runsIn,
  SEALING_KEY,
  signed,
  startAdministeredBot,
  toolFile,
} from './support/index.js';

let started: AdministeredBot;

beforeAll(async () => {
  started = await startAdministeredBot({
    ...toolFile('look'),
    ...toolFile('refund', { more: 'approval: true,' }),
    'tools/draw.ts': `export default { description: 'Draws', input: { type: 'object' }, run: () => new File(['lines'], 'drawn.txt') };`,
  });
});

const calling = (name: string) => ({ toolCalls: [{ name, arguments: { amount: 1 } }] });
const faultsOf = async (client: AdminClient, ...call: [string, string, object]) =>
  (await client.call(...call)).body.faults?.map(({ key }: any) => key);

async function lastTurnOf(client: AdminClient, title: string) {
  const { id } = await client.conversationTitled(title);
  return until(async () => {
    const [{ turn }] = await client.list(`conversations/${id}/messages`);
    return turn?.finishedAt && turn;
  });
}

describe('a workspace that was made through the API', () => {
  it('can name no variable, file or command', async () => {
    const owner = await started.owner.makeWorkspace('names');
    for (const key of ['apiKeyEnvVar', 'apiKeyFile']) {
      const model = { provider: 'openai', name: 'm', [key]: 'HOME' };
      expect(await faultsOf(owner, 'PUT', 'agent', { settings: { model } })).toEqual([`settings.model.${key}`]);
    }
    for (const key of ['mcp', 'tools', 'limits', 'transcription'])
      expect(await faultsOf(owner, 'PUT', 'agent', { settings: { [key]: {} } })).toEqual([`settings.${key}`]);
    for (const key of ['secretEnvVar', 'secretFile']) {
      const body = { name: 'app', type: 'http', settings: { [key]: 'HOME' } };
      expect(await faultsOf(owner, 'POST', 'connections', body)).toEqual([`settings.${key}`, 'credentials.secret']);
    }
    for (const type of ['mock', 'cli', 'toString'])
      expect(await faultsOf(owner, 'POST', 'connections', { name: 'app', type })).toEqual(['type']);
    for (const name of ['other~app', '@model', 'user'])
      expect(await faultsOf(owner, 'POST', 'connections', { name, type: 'http' })).toEqual(['name']);
  });

  it("uses the folder's model and tools only while they are granted", async () => {
    const { owner: operator, model, deployment } = started;
    const owner = await operator.makeWorkspace('granted', {});
    const thread = await owner.connectProgram();
    await thread.say('with nothing');
    expect((await lastTurnOf(owner, 'with nothing')).failure).toBe('the workspace has no model');
    expect(model.callsFor('with nothing')).toEqual([]);

    expect((await owner.call('PUT', 'grants', { model: true })).status).toBe(403);
    expect(await faultsOf(operator, 'PUT', '/workspaces/granted/grants', { tools: ['none'] })).toEqual(['tools']);
    await operator.ok('PUT', '/workspaces/granted/grants', { model: true, tools: ['draw'] });
    model.on('with the model', calling('look'), 'could not');
    await thread.say('with the model');
    await thread.nth('reply');
    expect(model.callsFor('with the model')[0]?.tools?.map((tool: any) => tool.function.name)).toEqual(['draw']);
    expect(runsIn(deployment.folder)).toEqual([]);

    await operator.ok('PUT', '/workspaces/granted/grants', { model: true, tools: ['look'] });
    await owner.ok('PUT', 'agent', { settings: { instructions: 'Be ours.' } });
    model.on('with the tool', calling('look'), 'did');
    await thread.say('with the tool');
    await thread.nth('reply', 2);
    expect(runsIn(deployment.folder)).toEqual(['look 1']);
    expect(model.shownWith('with the tool')[0]).toBe('system: Be ours.');
  });

  it('keeps its model key from following a changed URL or provider', async () => {
    const owner = await started.owner.makeWorkspace('keys');
    const at = (baseUrl: string) => ({ model: { provider: 'openai-compatible', name: 'm', baseUrl } });
    const put = (settings: object, modelKey?: string | null) => owner.ok('PUT', 'agent', { settings, modelKey });
    await put(at('https://one.example/v1'), 'a-model-key');
    const settings = { ...at('https://one.example/v1'), approvals: { '*': { expiresIn: '8h' } } };
    expect(await put(settings)).toMatchObject({ settings, hasModelKey: true });
    for (const moved of [at('https://two.example/v1'), { model: { provider: 'openai', name: 'm' } }])
      expect(await faultsOf(owner, 'PUT', 'agent', { settings: moved })).toEqual(['modelKey']);
    await put({});
    expect((await put(at('https://two.example/v1'))).hasModelKey).toBe(false);
    await put(at('https://two.example/v1'), 'a-model-key');
    expect((await put(at('https://one.example/v1'), null)).hasModelKey).toBe(false);
  });

  it.each(['127.0.0.1', 'localhost'])('reaches nothing at %s', async (host) => {
    let requests = 0;
    const fake = await closedAtEnd(startFakeServer((_, response) => void (requests++, sendJson(response, 200, {}))));
    const url = fake.url.replace('127.0.0.1', host);
    const owner = await started.owner.makeWorkspace(host.replaceAll('.', '-'));
    const refused = [422, expect.stringContaining('private address')];
    const outcomeOf = async (path: string, body: object) => {
      const { status, body: answer } = await owner.call('POST', path, body);
      return [status, answer.error];
    };

    const settings = { apiBaseUrl: url };
    expect(
      await outcomeOf('connections', { name: 'tg', type: 'telegram', settings, credentials: { botToken: '1:a' } }),
    ).toEqual(refused);
    expect(
      await outcomeOf('connections/made/app', {
        type: 'slack',
        settings,
        credentials: { configRefreshToken: 'xoxe-1' },
      }),
    ).toEqual(refused);
    const port = Number(new URL(url).port);
    const mail = { imapHost: host, imapUsername: 'bot', imapPassword: 'password', fromAddress: 'bot@example.com' };
    expect(
      await outcomeOf('connections', {
        name: 'mail',
        type: 'email',
        settings: { imapPort: port, smtpPort: port },
        credentials: mail,
      }),
    ).toEqual(refused);

    await owner.ok('PUT', 'agent', { settings: { model: { provider: 'openai-compatible', name: 'm', baseUrl: url } } });
    await (await owner.connectProgram('app', 'a-signing-secret', { callbackUrl: url })).say('hello');
    expect((await lastTurnOf(owner, 'hello')).state).toBe('failed');
    await until(async () => (await owner.ok('GET', 'connections/app')).lastError?.includes('private address'));
    expect(requests).toBe(0);
    await started.owner.ok('DELETE', `/workspaces/${owner.workspace}`);
  });
});

it('tells public addresses from all others', () => {
  const others = [
    '0.0.0.0',
    '10.1.2.3',
    '100.64.0.1',
    '127.9.9.9',
    '169.254.1.1',
    '172.31.0.1',
    '192.168.0.1',
    '224.0.0.1',
    '255.255.255.255',
  ];
  const others6 = [
    '::',
    '::1',
    '::ffff:10.0.0.1',
    '::ffff:7f00:1',
    '64:ff9b::a00:1',
    '2002:a00:1::',
    'fd00::1',
    'fe80::1',
    'ff02::1',
  ];
  expect([...others, ...others6].filter(isPublicAddress)).toEqual([]);
  expect(['1.1.1.1', '172.32.0.1', '100.128.0.1', '2606:4700::1', '::ffff:1.1.1.1'].every(isPublicAddress)).toBe(true);
});

it('shares nothing between workspaces whose connections, threads, senders and message ids are named alike', async () => {
  const { owner: operator, model, bot } = started;
  const owners = [operator, await operator.makeWorkspace('one'), await operator.makeWorkspace('two')];
  const threads = await Promise.all(owners.map((owner) => owner.connectProgram('twin')));
  const event = { id: 'same', userID: 'ada', threadID: 'same' };
  const repliesOf = async (thread: ProgramThread) =>
    (await thread.get(`/gateways/${thread.connection}/replies?threadID=same`)).body.replies.map(
      ({ text }: any) => text,
    );

  for (const [index, thread] of threads.entries()) {
    const text = `twin ${index}`;
    await thread.post(`/gateways/${thread.connection}/events`, { ...event, text });
    await until(async () => (await repliesOf(thread)).length);
    expect([await repliesOf(thread), model.shownWith(text)]).toEqual([[`re ${text}`], [`user: ${text}`]]);
    expect(await owners[index]!.list('conversations?connection=twin')).toMatchObject([
      { title: text, connection: 'twin' },
    ]);
    expect((await owners[index]!.ok('POST', 'tickets', { title: text })).key).toBe('T-1');
  }
  const [, one, two] = owners as [AdminClient, AdminClient, AdminClient];
  const { id } = await one.conversationTitled('twin 1');
  for (const outsider of [operator, two]) {
    expect((await outsider.call('GET', `conversations/${id}/messages`)).status).toBe(404);
    expect((await outsider.call('POST', `conversations/${id}/messages`, { text: 'in' })).status).toBe(404);
    expect(await outsider.list('conversations?connection=one~twin')).toEqual([]);
  }
  expect((await bot.get('/gateways/one~twin/replies?threadID=same', signed(threads[2]!.secret))).status).toBe(401);
  await two.ok('DELETE', 'connections/twin');
  expect(await repliesOf(threads[1]!)).toEqual(['re twin 1']);
});

it("deletes every row, sealed entry and file of a workspace, and nothing of another's", async () => {
  const { owner: operator, model, deployment } = started;
  const bus = await deployment.bus();
  const tables = await deployment.sql(
    `SELECT table_name FROM information_schema.columns WHERE column_name = 'workspace_id'`,
  );
  const tablesWith = async (workspace: string) => {
    const counts = await Promise.all(
      tables.map(({ table_name }) => deployment.count(`${table_name} WHERE workspace_id = $1`, workspace)),
    );
    return tables.filter((_, index) => counts[index]).map(({ table_name }) => table_name);
  };
  async function fill(id: string) {
    const owner = await operator.makeWorkspace(id, { model: true, tools: ['refund', 'draw'] });
    const thread = await owner.connectProgram();
    model.on(`draw for ${id}`, calling('draw'), 'drawn');
    const files = [{ name: 'sent.txt', type: 'text/plain', data: Buffer.from('words').toString('base64') }];
    model.on(`refund ${id}`, calling('refund'), 'refunded');
    await thread.decide(await thread.ask(`refund ${id}`), 'approve');
    await thread.nth('reply');
    await thread.say(`draw for ${id}`);
    await thread.nth('reply', 2);
    await thread.post(`/gateways/${thread.connection}/events`, {
      text: 'a file',
      userID: 'ada',
      threadID: thread.threadID,
      files,
    });
    await thread.nth('reply', 3);
    await owner.ok('POST', 'invitations', {});
    await owner.ok('POST', 'tickets', { title: 'open' });
    await owner.ok('PUT', 'agent', {
      settings: { model: { provider: 'openai-compatible', name: 'm', baseUrl: model.url } },
      modelKey: 'a-model-key',
    });
    return { owner, thread };
  }
  const files = async () =>
    (await (await new Objm(bus.nats).open('gatehouse-files')).list()).map(({ name }) => name).sort();
  const sealed = async () => (await new Vault(bus.manager.jetstream(), () => [SEALING_KEY]).names()).sort();
  await fill('kept');
  const before = [expect.arrayContaining(await tablesWith('kept')), await files(), await sealed()];
  const { owner, thread } = await fill('doomed');
  expect((await tablesWith('doomed')).length).toBeGreaterThan(11);
  expect(await files()).toHaveLength(4);

  await operator.ok('DELETE', '/workspaces/doomed');
  expect(await tablesWith('doomed')).toEqual([]);
  expect([await tablesWith('kept'), await files(), await sealed()]).toEqual(before);
  expect((await owner.call('GET', '/me')).status).toBe(401);
  await expect(thread.say('anyone?')).rejects.toThrow('no such gateway');
  expect(await operator.list('audit?action=workspace.delete')).toContainEqual(
    expect.objectContaining({ subject: 'doomed' }),
  );
  expect(await (await operator.makeWorkspace('doomed')).list('conversations')).toEqual([]);
  expect((await operator.call('DELETE', '/workspaces/default')).status).toBe(409);
});
