import { randomUUID } from 'node:crypto';
import { ROUTE_LIST } from '@gatehouse/admin';
import { ROLES } from '@gatehouse/core';
import { beforeAll, expect, it } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { AdminClient, type AdministeredBot, startAdministeredBot } from './support/index.js';

// Written out apart from the routes, so that a new route, or a changed access, fails until it is decided here too.
const ACCESS: Record<string, string[]> = {
  public: ['POST /invitations/accept'],
  guest: [
    'GET /me',
    'GET /channel-types',
    'GET ~/members',
    'GET ~/links',
    'GET ~/tokens',
    'POST ~/tokens',
    'DELETE ~/tokens/:token',
    'GET ~/connections',
    'GET ~/connections/:connection',
    'GET ~/conversations',
    'GET ~/conversations/:conversation',
    'GET ~/conversations/:conversation/messages',
    'GET ~/conversations/:conversation/handoff',
    'GET ~/handoffs',
    'GET ~/overview',
    'GET ~/search',
    'GET ~/traces/:message',
    'GET ~/approvals',
    'GET ~/failed',
    'GET ~/tickets',
    'GET ~/tickets/:ticket',
  ],
  member: [
    'POST ~/link-codes',
    'DELETE ~/members/:member/links/:realm',
    'POST ~/conversations/:conversation/messages',
    'POST ~/conversations/:conversation/pause',
    'POST ~/conversations/:conversation/resume',
    'POST ~/approvals/:approval/decisions',
    'POST ~/tickets',
    'PATCH ~/tickets/:ticket',
  ],
  admin: [
    'POST ~/messages',
    'GET /channel-types/:type/setup-link',
    'GET ~/agent',
    'PUT ~/agent',
    'POST ~/members',
    'PATCH ~/members/:member',
    'DELETE ~/members/:member',
    'GET ~/invitations',
    'POST ~/invitations',
    'DELETE ~/invitations/:invitation',
    'POST ~/connections',
    'PATCH ~/connections/:connection',
    'DELETE ~/connections/:connection',
    'GET ~/connections/:connection/app',
    'POST ~/connections/:connection/app',
    'PATCH ~/connections/:connection/app',
    'POST ~/failed/:id/retry',
    'DELETE ~/failed/:id',
    'GET ~/usage',
    'POST ~/erasures',
    'GET ~/audit',
  ],
  owner: ['PUT ~/owner', 'GET ~/export'],
  operator: [
    'GET /workspaces',
    'POST /workspaces',
    'PUT ~/grants',
    'DELETE ~',
    'POST /imports',
    'POST /credentials/reseal',
  ],
};

const EXPECTED = Object.entries(ACCESS).flatMap(([access, keys]) =>
  keys.map((key) => ({ key: key.replace('~', '/workspaces/:workspace'), access })),
);

let started: AdministeredBot;
const teams: Record<string, Record<string, AdminClient>> = {};

beforeAll(async () => {
  started = await startAdministeredBot();
  for (const owner of [started.owner, await started.owner.makeWorkspace('acme')]) {
    const team = (teams[owner.workspace] = { owner } as Record<string, AdminClient>);
    for (const role of ROLES.slice(0, -1)) team[role] = await owner.invite(role);
  }
});

/** Every id in the path is one that nothing has. */
function attempt(client: AdminClient, key: string, workspace: string) {
  const [method = '', path = ''] = key.split(' ');
  const filled = path.replace(':workspace', workspace).replace(/:\w+/g, () => randomUUID());
  return client.call(method, filled, method === 'GET' ? undefined : {});
}

it('has no route whose access is not decided here, and none that changes something unaudited', () => {
  const sorted = (routes: { key: string; access: string }[]) =>
    routes.map(({ key, access }) => `${key} ${access}`).sort();
  expect(sorted(ROUTE_LIST)).toEqual(sorted(EXPECTED));
  const unaudited = ROUTE_LIST.filter(({ method, audit }) => method !== 'GET' && !audit).map(({ key }) => key);
  // A vote is recorded where it is counted, whichever way it came.
  expect(unaudited).toEqual(['POST /workspaces/:workspace/approvals/:approval/decisions']);
});

it.each(EXPECTED)('$key is for $access', async ({ key, access }) => {
  const verdictOf = async (client: AdminClient, workspace: string) => {
    const { status, body } = await attempt(client, key, workspace);
    if (status === 404 && body.error === 'There is no such workspace.') return 'hidden';
    return { 401: 'unknown', 403: 'forbidden', 500: 'broken' }[status] ?? 'let in';
  };
  for (const token of [undefined, 'gth_made-up']) {
    const verdict = await verdictOf(new AdminClient(started.bot, token), 'acme');
    expect(verdict).toBe(access === 'public' ? 'let in' : 'unknown');
  }

  for (const [workspace, team] of Object.entries(teams)) {
    for (const [role, client] of Object.entries(team)) {
      const isOperator = client === started.owner;
      const rank = (name: string) => ROLES.indexOf(name as never);
      const may = access === 'operator' ? isOperator : rank(role) >= rank(access);
      expect([workspace, role, await verdictOf(client, workspace)]).toEqual([
        workspace,
        role,
        may ? 'let in' : 'forbidden',
      ]);

      if (!key.includes(':workspace') || (isOperator && access === 'operator')) continue;
      const other = await attempt(client, key, workspace === 'acme' ? 'default' : 'acme');
      const none = await attempt(client, key, 'nowhere');
      expect([other.status, other.text]).toEqual([404, none.text]);
      expect(none.body.error).toBe('There is no such workspace.');
    }
  }
});

it('takes a token as X-API-Key too', async () => {
  const { body } = await started.bot.get('/console/api/me', { 'x-api-key': teams.acme!.viewer!.token! });
  expect(body).toMatchObject({ user: { role: 'viewer' }, workspace: { id: 'acme' }, isOperator: false });
});

it('describes every route in OpenAPI, with schemas that its answers fit', async () => {
  const { body: document } = await started.bot.get('/console/api/openapi.json');
  const ajv = new Ajv2020({ validateFormats: false });
  const ids = new Set();
  expect(document.openapi).toBe('3.1.0');
  for (const { method, path, access } of ROUTE_LIST) {
    const operation = document.paths[path.replace(/:(\w+)/g, '{$1}')][method.toLowerCase()];
    ids.add(operation.operationId);
    expect(operation['x-access']).toBe(access);
    const inPath = operation.parameters.filter((each: any) => each.in === 'path').map(({ name }: any) => `:${name}`);
    expect(inPath).toEqual(path.match(/:\w+/g) ?? []);
    const schemas = [operation.requestBody, operation.responses[200]].flatMap((part) =>
      Object.values<any>(part?.content ?? {}),
    );
    const fits = schemas.map(({ schema }) => ajv.compile(schema)).at(-1)!;
    const needsInput = operation.parameters.some(({ name, required }: any) => required && name !== 'workspace');
    if (method !== 'GET' || needsInput) continue;
    fits(await started.owner.ok('GET', path.replace(':workspace', 'default')));
    expect([path, fits.errors]).toEqual([path, null]);
  }
  expect(ids.size).toBe(ROUTE_LIST.length);
});

it('names each fault of a request at its field, and quotes no value', async () => {
  const { owner } = started;
  const { status, body, text } = await owner.call('POST', 'members', {
    nmae: 'x',
    email: 'hunter2-hunter2',
    role: 'owner',
  });
  expect(status).toBe(400);
  expect(body.faults.map(({ key }: any) => key).sort()).toEqual(['email', 'name', 'nmae', 'role']);
  expect(text).not.toContain('hunter2');
  expect((await owner.call('POST', 'members', '{')).body.error).toBe('The body is not JSON.');
  for (const path of ['audit?after=x', 'audit?limit=0', 'tickets/1'])
    expect((await owner.call('GET', path)).status).toBe(400);
  for (const path of ['audit', 'tickets', 'conversations'])
    expect((await owner.call('GET', `${path}?after=${'9'.repeat(18)}`)).status).toBe(200);
  expect((await owner.ok('POST', 'members', { name: 'a\u0000b' })).name).toBe('ab');
});

it('forwards a link to the console, with no token and no look-up', async () => {
  const { bot } = started;
  const page = await bot.get(`/open/workspaces/nowhere/channels/${'a'.repeat(128)}`);
  expect([page.status, page.headers.get('cache-control')]).toEqual([200, 'no-store']);
  expect(page.text).toContain(`content="0; url=/console/nowhere/conversations/${'a'.repeat(128)}"`);
  expect((await bot.get('/open/workspaces/acme/tickets/T-1')).text).toContain('href="/console/acme/tickets/T-1"');
  for (const path of [`acme/channels/${'a'.repeat(129)}`, 'acme/channels/%3Cb%3E', 'acme/other/1', 'a%20b/tickets/1'])
    expect((await bot.get(`/open/workspaces/${path}`)).status).toBe(404);
});

it("limits a user's calls and changes over all their tokens and replicas", async () => {
  const { deployment, owner } = await startAdministeredBot(
    {},
    {},
    { limits: { callsPerMinute: 8, changesPerMinute: 3 } },
  );
  const member = await owner.invite('member');
  const second = new AdminClient(await deployment.run('api'), (await member.ok('POST', 'tokens', {})).secret);
  const statusesOf = async (count: number, ...call: [string, string, object?]) => {
    const statuses = [];
    for (let n = 0; n < count; n++) statuses.push((await (n % 2 ? member : second).call(...call)).status);
    return statuses;
  };
  expect(await statusesOf(3, 'POST', 'tickets', { title: 'one' })).toEqual([200, 200, 429]);
  expect(await statusesOf(5, 'GET', '/me')).toEqual([200, 200, 200, 200, 429]);
  expect((await member.call('GET', '/me')).headers.get('retry-after')).toBe('60');
  expect((await owner.call('GET', '/me')).status).toBe(200);
});
