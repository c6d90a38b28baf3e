import { startFakeTelegram, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  AdminClient,
  type AdministeredBot,
  agentOn,
  closedAtEnd,
  dumpOf,
  jsonOf,
  startAdministeredBot,
  startBot,
  startScriptedModel,
  tell,
  textsUpTo,
  toolFile,
} from './support/index.js';

let started: AdministeredBot;
let made = 0;

beforeAll(async () => {
  started = await startAdministeredBot(
    {
      'gateways/api.json': { exposes: 'agent', path: '/agent', apiKeyEnvVar: 'API_KEY' },
      ...toolFile('refund', { more: 'approval: true,' }),
    },
    { API_KEY: 'the-key-of-the-exposure' },
  );
});

const newWorkspace = () => started.owner.makeWorkspace(`team-${made++}`);
const statusOf = async (client: AdminClient, ...call: [string, string, object?]) => (await client.call(...call)).status;
const rolesIn = async (client: AdminClient) => (await client.list('members')).map(({ role }) => role);

describe('roles', () => {
  it('keeps an admin from touching the owner, or making one', async () => {
    const owner = await newWorkspace();
    const admin = await owner.invite('admin');
    const [token] = await admin.list('tokens');
    const at = `members/${owner.userId}`;
    expect(token.userId).toBe(owner.userId);
    expect(await statusOf(admin, 'PATCH', at, { role: 'guest' })).toBe(403);
    expect(await statusOf(admin, 'PATCH', at, { email: 'admin@example.com' })).toBe(403);
    expect(await statusOf(admin, 'DELETE', at)).toBe(403);
    expect(await statusOf(admin, 'DELETE', `${at}/links/slack`)).toBe(403);
    expect(await statusOf(admin, 'DELETE', `tokens/${token.id}`)).toBe(403);
    expect(await statusOf(admin, 'POST', 'tokens', { member: owner.userId })).toBe(403);
    expect(await statusOf(admin, 'POST', 'link-codes', { member: owner.userId })).toBe(403);
    expect(await statusOf(admin, 'PATCH', `members/${admin.userId}`, { role: 'owner' })).toBe(400);
    expect(await statusOf(admin, 'POST', 'invitations', { role: 'owner' })).toBe(400);
    expect(await rolesIn(owner)).toEqual(['owner', 'admin']);
  });

  it('has exactly one owner, also when transfers race', async () => {
    const owner = await newWorkspace();
    const heirs = [await owner.invite('member'), await owner.invite('viewer')];
    expect(await statusOf(owner, 'DELETE', `members/${owner.userId}`)).toBe(409);
    expect(await statusOf(owner, 'PATCH', `members/${owner.userId}`, { role: 'admin' })).toBe(409);
    const statuses = await Promise.all(heirs.map(({ userId }) => statusOf(owner, 'PUT', 'owner', { member: userId })));
    expect(statuses.filter((status) => status === 200)).toHaveLength(1);
    expect(await rolesIn(owner)).toEqual(
      statuses[0] === 200 ? ['admin', 'owner', 'viewer'] : ['admin', 'member', 'owner'],
    );
  });

  it("ends a removed member's tokens and invitations for good, and takes them back as the same person", async () => {
    const owner = await newWorkspace();
    const admin = await owner.invite('admin', { email: 'Admin@example.com' });
    const { secret } = await admin.ok('POST', 'invitations', { role: 'admin' });
    await owner.ok('DELETE', `members/${admin.userId}`);
    expect(await statusOf(admin, 'GET', '/me')).toBe(401);
    expect(await statusOf(admin, 'POST', '/invitations/accept', { secret })).toBe(404);

    const back = await owner.invite('viewer', { email: 'admin@example.com' });
    expect(back.userId).toBe(admin.userId);
    expect(await statusOf(admin, 'GET', '/me')).toBe(401);
    expect(await rolesIn(back)).toEqual(['owner', 'viewer']);
  });

  it("finds no member, token, invitation or ticket by another workspace's id", async () => {
    const [ours, theirs] = [await newWorkspace(), await newWorkspace()];
    const { userId } = await theirs.invite('member');
    const paths = [
      `members/${userId}`,
      `tokens/${(await theirs.list('tokens'))[0].id}`,
      `invitations/${(await theirs.ok('POST', 'invitations', {})).id}`,
    ];
    for (const path of paths) expect(await statusOf(ours, 'DELETE', path)).toBe(404);
    const { id } = await theirs.ok('POST', 'tickets', { title: 'theirs' });
    expect(await statusOf(ours, 'PATCH', `tickets/${id}`, { status: 'done' })).toBe(404);
    expect(await statusOf(ours, 'PUT', 'owner', { member: userId })).toBe(404);
    expect((await theirs.ok('GET', `tickets/${id}`)).status).toBe('open');
  });
});

describe('invitations and tokens', () => {
  it('lets an invitation be used once, and not after it has expired or been withdrawn', async () => {
    const owner = await newWorkspace();
    const accept = ({ secret }: any) =>
      statusOf(new AdminClient(started.bot, undefined), 'POST', '/invitations/accept', { secret });
    const [once, expired, withdrawn] = await Promise.all([1, 2, 3].map(() => owner.ok('POST', 'invitations', {})));
    expect(await dumpOf(started.deployment)).not.toContain(once.secret);
    await started.deployment.sql(
      `UPDATE invitations SET expires_at = now() - interval '1 second' WHERE id = $1`,
      expired.id,
    );
    await owner.ok('DELETE', `invitations/${withdrawn.id}`);
    const statuses = await Promise.all([once, once, once, expired, withdrawn].map(accept));
    expect(statuses.toSorted((a, b) => a - b)).toEqual([200, 404, 404, 404, 404]);
    expect(await rolesIn(owner)).toEqual(['owner', 'member']);
  });

  it("never makes an invitation's holder an existing member", async () => {
    const owner = await newWorkspace();
    const email = 'owner@example.com';
    const { secret } = await owner.ok('POST', 'invitations', { email });
    await owner.ok('PATCH', `members/${owner.userId}`, { email });
    expect(await statusOf(owner, 'POST', 'invitations', { email })).toBe(409);
    expect(await statusOf(owner, 'POST', '/invitations/accept', { secret })).toBe(409);
    expect(await statusOf(owner, 'POST', 'members', { name: 'Twin', email })).toBe(409);
    const { id } = await owner.ok('POST', 'members', { name: 'Other' });
    expect(await statusOf(owner, 'PATCH', `members/${id}`, { email })).toBe(409);
  });

  it('lets a token that expires make none that outlasts it', async () => {
    const owner = await newWorkspace();
    const { secret, expiresAt } = await owner.ok('POST', 'tokens', { expiresIn: '1h' });
    const path = `/workspaces/${(await owner.ok('GET', '/me')).workspace.id}/tokens`;
    const endOf = async (body: object) => (await new AdminClient(started.bot, secret).ok('POST', path, body)).expiresAt;

    expect(await endOf({})).toBe(expiresAt);
    expect(await endOf({ expiresIn: '7d' })).toBe(expiresAt);
    expect(Date.parse(await endOf({ expiresIn: '1m' }))).toBeLessThan(Date.parse(expiresAt));
  });

  it('gives a token the present role of its holder, until it is revoked or expires', async () => {
    const owner = await newWorkspace();
    const member = await owner.invite('member');
    const [revoked, expiring] = [
      await member.ok('POST', 'tokens', {}),
      await member.ok('POST', 'tokens', { expiresIn: '1h' }),
    ];
    expect(await member.list('tokens')).toHaveLength(3);
    expect(await dumpOf(started.deployment)).not.toContain(revoked.secret);
    await owner.ok('PATCH', `members/${member.userId}`, { role: 'viewer' });
    expect(await statusOf(member, 'POST', 'tickets', { title: 'no' })).toBe(403);

    await member.ok('DELETE', `tokens/${revoked.id}`);
    await started.deployment.sql(
      `UPDATE tokens SET expires_at = expires_at - interval '1 hour' WHERE id = $1`,
      expiring.id,
    );
    for (const { secret } of [revoked, expiring])
      expect(await statusOf(new AdminClient(started.bot, secret), 'GET', '/me')).toBe(401);
  });
});

it('files and pages tickets, and audits each change under its real author', async () => {
  const owner = await newWorkspace();
  const member = await owner.invite('member');
  for (const title of ['one', 'two', 'three']) await member.ok('POST', 'tickets', { title });
  const first = await owner.ok('GET', 'tickets?limit=2');
  const second = await owner.ok('GET', `tickets?limit=2&after=${first.next}`);
  expect([...first.items, ...second.items, second.next].map((each) => each?.key)).toEqual([
    'T-3',
    'T-2',
    'T-1',
    undefined,
  ]);
  await owner.ok('PATCH', `tickets/${second.items[0].id}`, { status: 'done' });
  expect(await owner.list('tickets?status=done')).toMatchObject([{ title: 'one', reporter: `user:${member.userId}` }]);

  const trail = (await owner.list('audit')).map(({ actorName, action }) => `${actorName} ${action}`);
  expect(trail.reverse()).toEqual([
    'Owner invitation.create',
    'The member invitation.accept',
    ...Array(3).fill('The member ticket.file'),
    'Owner ticket.change',
  ]);
});

describe('an exposure', () => {
  const invoke = (headers: Record<string, string>, input: string, threadId: string, more: object = {}) =>
    started.bot.post('/agent/invoke', { input, threadId, ...more }, headers);
  const KEY = { 'x-api-key': 'the-key-of-the-exposure' };

  it("runs a turn as the token's member, in threads that nobody else can continue", async () => {
    const { owner, model } = started;
    const [ada, bob] = [await owner.invite('member', { name: 'Ada' }), await owner.invite('member')];
    expect((await invoke(ada.headers, 'mine', 't', { userId: 'other' })).body).toMatchObject({
      output: 're mine',
      threadId: 't',
    });
    await invoke(bob.headers, 'as bob', 't', { userId: `user:${ada.userId}` });
    await invoke(KEY, 'with the key', 't');
    await invoke(ada.headers, 'mine again', 't');
    expect(model.shownWith('mine again')).toEqual(['user: mine', 'assistant: re mine', 'user: mine again']);
    expect([model.shownWith('as bob'), model.shownWith('with the key')]).toEqual([
      ['user: as bob'],
      ['user: with the key'],
    ]);

    const { last, key } = await owner.conversationTitled('mine');
    expect(last.author).toMatchObject({ name: 'Ada', userId: ada.userId });
    expect((await invoke(KEY, 'by its key', key)).status).toBe(400);
  });

  it('lets only that member see and decide the request of their turn', async () => {
    const { owner, model, bot } = started;
    const [ada, bob] = [await owner.invite('member'), await owner.invite('member')];
    model.on('refund me', { toolCalls: [{ name: 'refund', arguments: { amount: 5 } }] }, 'refunded');
    expect((await invoke(ada.headers, 'refund me', 'r')).body.pending).toBe(true);
    const resume = (headers: object) =>
      bot.post('/agent/resume', { threadId: 'r', decision: 'approve' }, { ...headers, accept: 'application/json' });
    expect((await bot.get('/agent/pending?threadId=r', bob.headers)).body.pending).toBe(false);
    expect([(await resume(bob.headers)).status, (await resume(KEY)).status]).toEqual([409, 409]);
    expect((await resume(ada.headers)).body.output).toBe('refunded');
  });

  it("refuses a viewer, and another workspace's owner", async () => {
    expect((await invoke((await started.owner.invite('viewer')).headers, 'no', 't')).status).toBe(403);
    expect((await invoke((await newWorkspace()).headers, 'no', 't')).status).toBe(401);
  });
});

it('manages workspaces, members and tokens from the terminal', async () => {
  const { deployment, bot } = started;
  const run = (...args: string[]) => jsonOf(deployment, ...args);
  const inside = (...args: string[]) => run(...args, '--workspace', 'shell');
  const { token } = await run('workspace', 'create', 'shell', '--model', '--tools', 'refund');
  const owner = new AdminClient(bot, token.secret, 'shell');
  expect((await owner.ok('GET', 'agent')).granted).toEqual({ model: true, tools: ['refund'] });
  await inside('member', 'add', 'Ada', '--email', 'ada@example.com');
  const ada = new AdminClient(
    bot,
    (await deployment.command('token', 'create', '--member', 'Ada', '--workspace', 'shell')).stdout.trim(),
  );
  await inside('member', 'role', 'ada@example.com', 'owner');
  expect((await ada.ok('GET', '/me')).user.role).toBe('owner');
  await inside('member', 'remove', 'Owner');
  expect((await deployment.command('member', '--workspace', 'shell')).stdout).toMatch(
    /Owner +- +removed\n.*Ada +ada@example.com +owner/,
  );
  expect((await inside('workspace', 'audit')).items[0]).toMatchObject({ actor: '@terminal', action: 'member.remove' });

  const { stdout } = await deployment.command('member', 'invite', '--workspace', 'shell');
  const secret = /^http\S+\/console\/sign-in#invitation=(\S+)$/m.exec(stdout)?.[1];
  expect(
    await statusOf(new AdminClient(bot, undefined), 'POST', '/invitations/accept', { secret, name: 'Grace' }),
  ).toBe(200);

  expect(await deployment.command('workspace', 'delete', 'shell')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--yes'),
  });
  await run('workspace', 'delete', 'shell', '--yes');
  expect(await deployment.command('token', '--workspace', 'shell')).toMatchObject({
    code: 1,
    stderr: 'There is no such workspace.\n',
  });
});

it('gets the owner from the pairing code of "up", or of "pair", to a first answer', async () => {
  const [model, telegram] = await Promise.all([startScriptedModel(), closedAtEnd(startFakeTelegram())]);
  const files = { 'agent.json': agentOn(model), 'gateways/tg.json': { ...telegram.connection, pacing: false } };
  const { deployment, bot } = await startBot(files, telegram.env);
  const [, words = ''] = await bot.prints(/on Telegram \(tg\): (\/link \w{6})\n/);
  await tell(telegram, { thread: 1, text: words }, { thread: 1, text: 'hello' });
  await textsUpTo(telegram, 1, 're hello');

  const [, again = ''] = /on Telegram \(tg\): (.*)/.exec((await deployment.command('pair')).stdout) ?? [];
  await tell(telegram, { thread: 2, from: 2, text: again });
  await until(() => telegram.shown(2).length);
  expect(await jsonOf(deployment, 'member', 'list')).toMatchObject([
    { role: 'owner', accounts: [expect.stringMatching(`:${telegram.senderId(2)}$`)] },
  ]);
  expect((await deployment.up()).output).not.toContain('Pairing code');
  expect(started.bot.output).not.toContain('Pairing code');
});

it('voids the pairing code of "up" when the workspace changes hands', async () => {
  const [model, telegram] = await Promise.all([startScriptedModel(), closedAtEnd(startFakeTelegram())]);
  const files = { 'agent.json': agentOn(model), 'gateways/tg.json': { ...telegram.connection, pacing: false } };
  const { deployment, bot } = await startBot(files, telegram.env);
  const [, words = ''] = await bot.prints(/on Telegram \(tg\): (\/link \w{6})\n/);
  const owner = new AdminClient(bot, (await jsonOf(deployment, 'token', 'create')).secret);
  await owner.ok('PUT', 'owner', { member: (await owner.invite('member')).userId });

  await tell(telegram, { thread: 1, text: words });

  await until(() => telegram.shown(1).length);
  expect(await owner.list('links')).toEqual([]);
});
