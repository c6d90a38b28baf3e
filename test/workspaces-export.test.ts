import { randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startFakeTelegram, type FakeTelegram, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  AdminClient,
  type AdministeredBot,
  agentOn,
  closedAtEnd,
  type Deployment,
  dumpOf,
  gatehouse,
  jsonOf,
  NO_LIMITS,
  startAdministeredBot,
  startBot,
  tell,
  textsUpTo,
  toolFile,
} from './support/index.js';

let source: AdministeredBot;
let target: Awaited<ReturnType<typeof startBot>>;
let telegram: FakeTelegram;
let acme: AdminClient;

const lookUp = { toolCalls: [{ name: 'look', arguments: { amount: 7 } }] };
const importInto = ({ env, folder }: Deployment, input: string) =>
  gatehouse(['import', '-', '--json'], { env, cwd: folder, input });

beforeAll(async () => {
  [source, telegram] = await Promise.all([startAdministeredBot(toolFile('look')), closedAtEnd(startFakeTelegram())]);
  const { owner, model } = source;
  target = await startBot({ 'agent.json': agentOn(model, { limits: NO_LIMITS }) });
  const settings = { apiBaseUrl: telegram.connection.apiBaseUrl, pacing: false };
  await owner.ok('POST', 'connections', {
    name: 'tg',
    type: 'telegram',
    settings,
    credentials: { botToken: telegram.env.TELEGRAM_BOT_TOKEN },
  });
  const { ways } = await (await owner.invite('member')).ok('POST', 'link-codes', {});
  model.on('look', lookUp, 'seven');
  const texts = [ways[0].send, '/ticket Broken | since today', 'look'];
  await tell(telegram, { thread: 2, from: 2, text: 'a stranger' }, ...texts.map((text) => ({ thread: 1, text })));
  await textsUpTo(telegram, 1, 'seven');

  acme = await owner.makeWorkspace('acme');
  await acme.ok('PUT', 'agent', { settings: { instructions: 'Be ours.' } });
  await (await acme.connectProgram()).say('lines\nand \\ "quotes" \u2028 😀');
  await source.deployment.sql(`
    INSERT INTO audit (workspace_id, actor, actor_name, action, subject)
    SELECT 'acme', '@terminal', 'operator', 'test.fill', n FROM generate_series(1, 450) n`);
  await source.deployment.settled();
});

async function everyPageOf(client: AdminClient, path: string) {
  const all = [];
  for (let after = ''; ;) {
    const { items, next } = await client.ok('GET', `${path}?limit=200${after}`);
    all.push(...items);
    if (!next) return all;
    after = `&after=${next}`;
  }
}

async function contentOf(client: AdminClient) {
  const conversations = await everyPageOf(client, 'conversations');
  return {
    conversations,
    transcripts: await Promise.all(conversations.map(({ id }) => everyPageOf(client, `conversations/${id}/messages`))),
    tickets: await everyPageOf(client, 'tickets'),
    members: await client.list('members'),
    links: await client.list('links'),
    audit: (await everyPageOf(client, 'audit')).filter(({ action }) => action !== 'workspace.import'),
  };
}

it('changes nothing by a bad import', async () => {
  const { owner, deployment } = source;
  const whole: string = await acme.ok('GET', 'export');
  await owner.ok('GET', 'export');
  expect((await owner.call('POST', '/imports', whole)).status).toBe(409);
  expect((await owner.call('POST', '/imports', await owner.ok('GET', 'export'))).status).toBe(409);

  const [foreign] = await owner.list('conversations');
  const donor = await owner.makeWorkspace('donor');
  await (await donor.connectProgram()).say('hello');
  await deployment.settled();
  const good: string = await donor.ok('GET', 'export');
  await owner.ok('DELETE', '/workspaces/donor');
  const lines = good.trim().split('\n');
  const changed = (table: string, fields: object) =>
    lines
      .map((line) =>
        line.startsWith(`{"table":"${table}"`)
          ? JSON.stringify({ table, row: { ...JSON.parse(line).row, ...fields } })
          : line,
      )
      .join('\n');
  const bad = [
    ['', 'not an export'],
    [good.replace('"version":1', '"version":2'), 'Line 1: version'],
    [
      good.replace('"agent":{}', '"agent":{"model":{"provider":"openai","name":"m","apiKeyEnvVar":"HOME"}}'),
      'Line 1: agent',
    ],
    [lines.slice(0, -1).join('\n'), 'cut short'],
    [good.slice(0, -30), 'not JSON'],
    [lines.toSpliced(-2, 1).join('\n'), 'added or removed'],
    [good.replace('"table":"audit"', '"table":"tokens"'), 'table'],
    [changed('users', { role: 'king' }), 'role'],
    [changed('users', { id: owner.userId }), 'cannot be stored'],
    [changed('messages', { workspace_id: 'default' }), 'workspace_id'],
    [changed('connections', { name: 'acme~other' }), 'no valid row'],
    [changed('connections', { settings: { secretFile: '.env' } }), 'no valid row'],
    [changed('threads', { id: randomUUID() }), 'no valid row'],
    [changed('turns', { thread_id: foreign.id }), 'not in the file'],
  ];
  const before = await dumpOf(deployment);
  for (const [file, cause] of bad) {
    const { status, body } = await owner.call('POST', '/imports', file);
    expect([status, body.error]).toEqual([400, expect.stringContaining(cause!)]);
  }
  expect(await deployment.command('import', 'missing.jsonl')).toMatchObject({
    code: 1,
    stderr: 'missing.jsonl cannot be read (ENOENT).\n',
  });
  expect(await dumpOf(deployment)).toBe(before);
  expect((await owner.ok('POST', '/imports', good)).rows).toMatchObject({ messages: 1 });
});

it('gives back every transcript, ticket, link and audit row in an empty deployment, and goes on from there', async () => {
  const file = join(source.deployment.folder, 'default.jsonl');
  await jsonOf(source.deployment, 'export', '--output', file);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).not.toContain(telegram.env.TELEGRAM_BOT_TOKEN);
  const piped = (await source.deployment.command('export', '--workspace', 'acme')).stdout;
  const imported = [
    JSON.parse((await importInto(target.deployment, piped)).stdout),
    await jsonOf(target.deployment, 'import', file),
  ];
  const [newAcme, owner] = imported.map(
    ({ token, workspace }) => new AdminClient(target.bot, token.secret, workspace),
  ) as [AdminClient, AdminClient];

  const content = await contentOf(source.owner);
  expect([content.transcripts.flat().length, content.tickets.length, content.links.length]).toEqual([4, 1, 1]);
  expect(await contentOf(owner)).toEqual(content);
  expect(await contentOf(newAcme)).toEqual(await contentOf(acme));
  expect(await newAcme.ok('GET', 'agent')).toMatchObject({
    settings: { instructions: 'Be ours.' },
    granted: { model: false },
  });
  expect((await source.owner.on(target.bot).call('GET', '/me')).status).toBe(401);

  await source.owner.ok('DELETE', 'connections/tg');
  await until(() => !telegram.isPolled());
  expect(await owner.ok('GET', 'connections/tg')).toMatchObject({ state: 'error', storedCredentials: [] });
  await owner.ok('PATCH', 'connections/tg', { credentials: { botToken: telegram.env.TELEGRAM_BOT_TOKEN } });
  await tell(telegram, { thread: 1, text: 'and now?' });
  await textsUpTo(telegram, 1, 're and now?');
  expect(source.model.shownWith('and now?')).toContain('tool: did look 7');
  expect((await owner.ok('POST', 'tickets', { title: 'Next' })).key).toBe('T-2');
});

it('runs no turn again that was under way at the export', async () => {
  const { owner, model } = source;
  const busy = await owner.makeWorkspace('busy');
  const held = model.hold('slow');
  await (await busy.connectProgram()).say('slow');
  await held.reached();
  await importInto(target.deployment, await busy.ok('GET', 'export'));
  held.release();
  expect(await target.deployment.sql(`SELECT state FROM turns WHERE workspace_id = 'busy'`)).toEqual([
    { state: 'cancelled' },
  ]);
});
