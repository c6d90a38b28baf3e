import { pbkdf2Sync } from 'node:crypto';
import { hashOfSecret } from '@gatehouse/store';
import { until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  botFolder,
  type Deployment,
  gatehouse,
  runsIn,
  type ScriptedModel,
  type Service,
  startBot,
  startScriptedModel,
  toolFile,
} from './support/index.js';
import { ChatClient, halting } from './support/web-chat.js';

const KEY = 'the-chat-key-0123456';
const SALT = Buffer.from('a salt of 16 b..');
const HASH = `pbkdf2$1000$${SALT.toString('base64')}$${pbkdf2Sync('second secret', SALT, 1000, 32, 'sha256').toString('base64')}`;

let model: ScriptedModel;
let bot: Service;
let deployment: Deployment;

beforeAll(async () => {
  model = await startScriptedModel();
  const users = [
    { username: 'first', displayName: 'First User', passwordEnvVar: 'FIRST_PASSWORD' },
    { username: 'second', passwordHash: HASH },
    { username: 'unset', passwordEnvVar: 'UNSET_PASSWORD' },
  ];
  ({ bot, deployment } = await startBot(
    {
      'agent.json': agentOn(model, { gatewaySession: { policy: 'reject' } }),
      'gateways/keyed.json': { exposes: 'webui', path: '/keyed', apiKeyEnvVar: 'CHAT_KEY' },
      'gateways/staff.json': { exposes: 'webui', path: '/staff', users },
      'gateways/tight.json': { exposes: 'webui', path: '/tight', public: true, quota: { messagesPerHour: 1 } },
      'gateways/closed.json': { exposes: 'webui', path: '/closed' },
      'gateways/open.json': {
        exposes: 'webui',
        path: '/open-chat',
        public: true,
        title: '<Help> & "care"',
        theme: { accent: '0f766e', dark: { bg: '#000' } },
      },
      'resources/webui/theme.css': 'body { letter-spacing: 1px }',
      ...toolFile('refund', { more: 'approval: true' }),
    },
    { CHAT_KEY: KEY, FIRST_PASSWORD: 'first secret' },
  ));
});

async function browser(path: string, headers?: Record<string, string>) {
  const client = new ChatClient(bot, path, headers);
  await client.call('GET', '/session');
  return client;
}
const keyHolder = () => browser('/keyed', { 'x-api-key': KEY });
const guest = () => browser('/open-chat');
const refund = (amount: number) => ({ toolCalls: [{ name: 'refund', arguments: { amount } }] });

async function tokenOf(role: string): Promise<string> {
  const [{ id }] = await deployment.sql(
    `INSERT INTO users (workspace_id, name, role) VALUES ('default', $1, $1) RETURNING id`,
    role,
  );
  const token = `gth_${id}`;
  await deployment.sql(
    `INSERT INTO tokens (workspace_id, user_id, kind, name, hash) VALUES ('default', $1, 'api', 'test', $2)`,
    id,
    hashOfSecret(token),
  );
  return token;
}

describe('the page', () => {
  it.each(['/keyed', '/keyed/', '/keyed/index.html'])(
    'loads at %s with no key, under a strict policy',
    async (path) => {
      const { status, headers } = await bot.get(path);
      expect(status).toBe(200);
      expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
    },
  );

  it('holds its title as text, and its theme file after its tokens', async () => {
    const { text } = await bot.get('/open-chat');
    expect(text).not.toContain('<Help>');
    expect(text).toMatch(/--chat-accent: #0f766e;[^]*"dark".*--chat-bg: #000;[^]*letter-spacing/);
  });

  it('fails the check with every fault of its entry', async () => {
    const folder = botFolder({
      'agent.json': agentOn(model),
      'gateways/a.json': {
        exposes: 'webui',
        path: '/a',
        theme: { acent: 'red', bg: 'red} a{' },
        users: [{ username: 'a', password: 'hunter2' }],
      },
      'gateways/b.json': { exposes: 'webui', path: '/b', themeFile: 'b.css' },
      'b.css': '</STYLE><script>',
    });
    const { stdout, stderr } = await gatehouse(['check', folder]);
    for (const fault of ['"accent"', 'not one CSS value', 'password must not be written', 'must not hold "</style"'])
      expect(stdout + stderr).toContain(fault);
    expect(stdout + stderr).not.toContain('hunter2');
  });
});

describe('who gets in', () => {
  it('refuses every route without the key', async () => {
    const stranger = new ChatClient(bot, '/keyed', { 'x-api-key': 'wrong' });
    const gets = 'health info tools history pending follow conversations preferences'.split(' ');
    const posts = 'invoke stream batch send replace steer cancel resume clear compact'.split(' ');
    posts.push(
      'conversations/create',
      'conversations/rename',
      'conversations/delete',
      'preferences/set',
      'preferences/delete',
    );
    const answers = await Promise.all([
      ...gets.map((route) => stranger.get(route)),
      ...posts.map((route) => stranger.post(route)),
    ]);
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([401]));
  });

  it("opens a closed page to a member's token, and to nobody else", async () => {
    const statusWith = async (token: string) => (await bot.get('/closed/api/health', { 'x-api-key': token })).status;
    expect(await statusWith(await tokenOf('member'))).toBe(200);
    expect(await statusWith(await tokenOf('viewer'))).toBe(401);
    expect(await statusWith(KEY)).toBe(401);
  });

  it('signs users in by password or by hash, and out again for good', async () => {
    const client = new ChatClient(bot, '/staff');
    expect((await client.signIn('first', 'second secret')).status).toBe(401);
    expect((await client.signIn('unset', '')).status).toBe(401);
    expect((await new ChatClient(bot, '/staff').signIn('second', 'second secret')).status).toBe(200);
    const { headers } = await client.signIn('First', 'first secret');
    expect(headers.get('set-cookie')).toMatch(/Path=\/staff; HttpOnly; SameSite=Strict/);
    expect((await client.call('GET', '/session')).body.visitor).toEqual({ kind: 'user', name: 'First User' });

    const kept = client.headers;
    await client.call('DELETE', '/session', {});
    expect((await bot.get('/staff/api/health', kept)).status).toBe(401);
    await bot.prints(/The user unset cannot sign in. UNSET_PASSWORD is not set/);
  });

  it('limits attempts to sign in', async () => {
    const attempts = Array.from({ length: 12 }, () => new ChatClient(bot, '/staff').signIn('second', 'a guess'));
    expect((await Promise.all(attempts)).map(({ status }) => status)).toContain(429);
    expect((await new ChatClient(bot, '/staff').signIn('second', 'second secret')).status).toBe(429);
  });

  it.each<Record<string, string>>([{ 'sec-fetch-site': 'same-site' }, { origin: 'http://other.example' }])(
    'refuses a request with %j',
    async (headers) => {
      expect((await (await guest()).call('POST', '/api/invoke', { input: 'hi' }, headers)).status).toBe(403);
    },
  );

  it("keeps each visitor from the others' conversations, whatever they claim", async () => {
    const [owner, other] = await Promise.all([keyHolder(), keyHolder()]);
    model.on('private refund', refund(1));
    await owner.post('invoke', { input: 'private refund', threadId: 'mine' });
    const named = { threadId: 'mine', conversationId: 'mine', title: 'x', input: 'x', decision: 'approve' };

    expect((await other.get('conversations')).body.conversations).toEqual([]);
    expect((await other.get('pending?threadId=mine')).body.pending).toBe(false);
    expect((await other.post('resume', named)).status).toBe(403);
    for (const route of ['history?conversationId=mine', 'follow?threadId=mine'])
      expect((await other.get(route)).status).toBe(404);
    for (const route of ['cancel', 'steer', 'clear', 'compact', 'conversations/rename', 'conversations/delete'])
      expect((await other.post(route, named)).status).toBe(404);
    expect((await owner.get('pending?threadId=mine')).body.pending).toBe(true);
  });
});

describe('conversations', () => {
  it('are titled by their first message, counted, renamed, and deleted with their messages', async () => {
    const client = await keyHolder();
    const { conversationId } = (await client.post('conversations/create')).body;
    await client.post('batch', { conversationId, inputs: [`doomed\n${'x'.repeat(80)}`, 'doomed again'] });
    await client.post('invoke', { input: 'in the default one' });
    expect((await client.get('conversations')).body.conversations).toMatchObject([
      { conversationId: 'default', messageCount: 2 },
      { conversationId, title: `doomed ${'x'.repeat(53)}`, messageCount: 4 },
    ]);

    expect((await client.post('conversations/rename', { conversationId })).status).toBe(400);
    await client.post('conversations/rename', { conversationId, title: 'Renamed' });
    expect((await client.get('conversations')).body.conversations[1].title).toBe('Renamed');
    await client.post('conversations/delete', { conversationId });
    expect(await deployment.count(`messages WHERE text LIKE 'doomed%'`)).toBe(0);
    expect(await deployment.count(`turns WHERE transcript::text LIKE '%doomed%'`)).toBe(0);
    await client.post('clear');
    expect(await client.said('default')).toEqual([]);
  });

  it('are compacted into a summary and their recent turns', async () => {
    const client = await keyHolder();
    await client.post('batch', { inputs: ['one', 'two', 'three'] });
    expect((await client.post('compact', { keepRecent: 2 })).body).toMatchObject({
      compacted: true,
      before: 6,
      after: 3,
    });
    expect(model.requests.at(-1)?.tools).toBeUndefined();
    await client.post('invoke', { input: 'four' });
    expect(model.shownWith('four')).toEqual([
      'user: three',
      'assistant: re three',
      expect.stringContaining('Summarise'),
      expect.stringContaining('re ['),
      'user: four',
    ]);
  });

  it('forget an edited message and what followed it, and send its file again', async () => {
    const client = await keyHolder();
    const files = [{ name: 'note.txt', type: 'text/plain', data: btoa('inside the note') }];
    await client.post('invoke', { input: 'tpyo', files });
    await client.post('invoke', { input: 'after the typo' });
    const [{ id: messageId }] = (await client.get('history')).body.messages;
    await client.post('replace', { threadId: 'default', messageId, input: 'typo' });
    await until(async () => (await client.get('history')).body.messages[1].state === 'answered');

    expect(await client.said('default')).toEqual(['user: typo', expect.stringMatching(/^assistant/)]);
    expect(model.requests.at(-1)?.messages).toHaveLength(1);
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain('inside the note');
  });

  it('lose nothing to an edit that is refused', async () => {
    const client = await browser('/tight');
    await client.post('invoke', { input: 'the only one' });
    const [{ id: messageId }] = (await client.get('history')).body.messages;
    expect((await client.post('replace', { threadId: 'default', messageId, input: 'another' })).status).toBe(429);
    expect(await client.said('default')).toEqual(['user: the only one', 'assistant: re the only one']);
    expect(await deployment.count('turns WHERE id = $1 AND history_tokens > 0', messageId)).toBe(1);
  });

  it('come with preferences and a description of the agent', async () => {
    const client = await keyHolder();
    await client.post('preferences/set', { key: 'theme', value: 'dark' });
    expect((await client.get('preferences')).body.preferences).toEqual({ theme: 'dark' });
    expect((await (await keyHolder()).get('preferences')).body.preferences).toEqual({});
    expect((await client.post('preferences/delete', { key: 'theme' })).body.deleted).toBe(true);
    expect((await client.get('tools')).body.tools).toContainEqual({ name: 'refund', description: 'The tool refund' });
    expect((await client.get('info')).body).toMatchObject({
      name: 'tester',
      model: 'fake',
      capabilities: { steer: true },
    });
  });
});

describe('a turn', () => {
  it('takes a steer under a policy that rejects other messages', async () => {
    const client = await keyHolder();
    expect((await client.post('steer', { threadId: 'default', input: 'too early' })).body.steered).toBe(false);
    const held = model.hold('to steer');
    const answer = client.post('invoke', { input: 'to steer' });
    await held.reached();
    expect((await client.post('invoke', { input: 'rejected' })).status).toBe(409);
    expect((await client.post('steer', { threadId: 'default', input: 'go left' })).body.steered).toBe(true);
    held.release({ toolCalls: [{ name: 'unknown', arguments: {} }] });

    expect((await answer).body.output).toBe('re go left');
    expect(await client.said('default')).toEqual(['user: to steer', 'user: go left', 'assistant: re go left']);
  });

  it('is followed from its first word on another replica', async () => {
    const client = await keyHolder();
    const { text, goOn } = halting('First half, ', 'second half.');
    model.on('to follow', { text, reasoning: 'Pondering' });
    await client.post('send', { input: 'to follow' });
    const replica = await deployment.run('api');
    const response = await fetch(`${replica.url}/keyed/api/follow?threadId=default`, { headers: client.headers });
    let events = '';
    for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) {
      events += piece;
      if (events.includes('First half')) goOn();
    }
    const joined = (field: string) =>
      [...events.matchAll(new RegExp(`"${field}":"([^"]*)"`, 'g'))].map(([, part]) => part).join('');

    expect([joined('reasoning'), joined('content')]).toEqual(['Pondering', 'First half, second half.']);
    expect((await client.get('history')).body.messages[1]).toMatchObject({
      reasoning: 'Pondering',
      usage: { inputTokens: 10 },
    });
  });

  it('is decided by its own user, under the name that the server knows', async () => {
    const client = new ChatClient(bot, '/staff');
    await client.signIn('first', 'first secret');
    model.on('own refund', refund(2));
    expect((await client.post('invoke', { input: 'own refund' })).body.pending).toBe(true);
    const { text } = await client.post('resume', { threadId: 'default', decision: 'approve', decidedBy: 'the boss' });

    expect(text).toMatch(/"content":" refund"[^]*event: done/);
    expect(runsIn(deployment.folder)).toContain('refund 2');
    expect(await deployment.count(`audit WHERE actor = 'staff:account:first' AND actor_name = 'First User'`)).toBe(1);
  });

  it('shows a visitor of a public page no request, and brings them its outcome later', async () => {
    const client = await guest();
    model.on('public refund', { ...refund(3), reasoning: 'A secret thought' });
    const { text } = await client.post('stream', { input: 'public refund' });
    const waiting = await client.get('history');
    expect(text + waiting.text).not.toMatch(/amount|secret thought|requestID/);
    expect(waiting.body.awaitsOutcome).toBe(true);
    expect((await client.post('resume', { threadId: 'default', decision: 'approve' })).status).toBe(409);

    const [{ code }] = await deployment.sql(`SELECT code FROM approvals WHERE connection = 'open'`);
    await deployment.command('approvals', 'decide', code, 'approve');
    await until(async () => (await client.get('history')).body.messages[2]?.state === 'answered');
    expect(runsIn(deployment.folder)).toContain('refund 3');
  });
});
