import { beforeAll, describe, expect, it } from '@jest/globals';
import { agentOn, type Deployment, type Service, startBot, startScriptedModel, Visitor } from './support/index.js';
import { startOidcProvider } from './support/oidc-provider.js';

let deployment: Deployment;
let bot: Service;
let owner: Visitor;
let provider: Awaited<ReturnType<typeof startOidcProvider>>;

beforeAll(async () => {
  provider = await startOidcProvider();
  const auth = { oidc: { ...provider.config, groupRoles: { staff: 'member', leads: 'admin' } } };
  ({ deployment, bot } = await startBot(
    {
      'agent.json': { ...agentOn(await startScriptedModel()), auth },
      'gateways/chat.json': { exposes: 'webui', path: '/talk' },
    },
    provider.env,
  ));
  owner = await Visitor.owner(bot);
});

const me = async (visitor: Visitor) => (await visitor.call('GET', '/me')).body.user;

describe('a link', () => {
  it('opens the web chat signed in', async () => {
    const visitor = new Visitor(bot);
    const conversations = async () => (await bot.get('/talk/api/conversations', visitor.headers)).status;
    expect(await conversations()).toBe(401);
    const [, link = ''] = await bot.prints(/Open the chat: +(\S+)/);
    expect((await visitor.useLink(link)).body.next).toBe('/talk');
    expect(await conversations()).toBe(200);
  });

  it('signs the owner in once, and a GET of it uses nothing up', async () => {
    const { link } = JSON.parse(
      (await deployment.command('sign-in', '--url', bot.url, '--next', '/chat?a=1', '--json')).stdout,
    );
    await fetch(link);
    const visitor = new Visitor(bot);

    const { body, headers } = await visitor.useLink(link);

    expect(body).toEqual({ workspace: 'default', next: '/chat?a=1' });
    expect(headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=Lax$/);
    expect(await me(visitor)).toMatchObject({ id: (await me(owner)).id, role: 'owner' });
    expect((await new Visitor(bot).useLink(link)).status).toBe(401);
    expect(JSON.stringify(await deployment.sql('SELECT * FROM tokens'))).not.toContain(
      visitor.cookies.get('gatehouse_session'),
    );
  });

  it.each(['//other.invalid', '/\\other.invalid', '/.//other.invalid', 'https://other.invalid'])(
    'does not lead on to %s, and its cookie is Secure behind https',
    async (next) => {
      const { secret } = (await owner.call('POST', '/workspaces/default/invitations', {})).body;
      const https = { 'x-forwarded-proto': 'https' };
      const { body, headers } = await new Visitor(bot).call('POST', '/sign-in/invitation', { secret, next }, https);
      expect(body.next).toBe('/console');
      expect(headers.get('set-cookie')).toContain('Secure');
    },
  );
});

describe('a session', () => {
  it('changes nothing without proof that one of our pages asks', async () => {
    const { cookie } = owner.headers;
    const file = (more: object) =>
      bot.post('/console/api/workspaces/default/tickets', { title: 'a' }, { cookie, ...more });
    expect((await file({})).status).toBe(403);
    expect((await file({ origin: 'http://127.0.0.1:1' })).status).toBe(403);
    expect((await file({ 'sec-fetch-site': 'same-site' })).status).toBe(403);
    expect((await file({ origin: bot.url })).status).toBe(200);
  });

  it('ends at sign-out, and when it expires', async () => {
    const [leaving, staying] = [await owner.invite('viewer'), await owner.invite('member')];
    const { cookie } = leaving.headers;
    await leaving.call('POST', '/sign-out', {});
    expect((await bot.get('/console/api/me', { cookie })).status).toBe(401);

    const { id } = await me(staying);
    expect(await deployment.sql('UPDATE tokens SET expires_at = now() WHERE user_id = $1 RETURNING kind', id)).toEqual([
      { kind: 'session' },
    ]);
    expect(await me(staying)).toBeUndefined();
  });
});

describe('OpenID Connect', () => {
  async function signIn(account: string, claims: object, meddle = (_visitor: Visitor, url: string) => url) {
    provider.accounts[account] = claims;
    const visitor = new Visitor(bot);
    let url = `${bot.url}/console/api/sign-in/oidc?next=/console/default/tickets`;
    while (!url.startsWith(bot.url) || url.includes('/console/api/')) {
      if (url.includes('/callback?')) url = meddle(visitor, url);
      const answer = await visitor.open(url, url.includes('/interaction/') ? { account } : undefined);
      if (!answer.headers.has('location')) throw new Error(await answer.text());
      url = new URL(answer.headers.get('location') as string, url).href;
    }
    return { page: url.slice(bot.url.length), user: await me(visitor), visitor };
  }
  const REFUSED = { page: '/console/sign-in?error=not_member', user: undefined };

  it('gives the role of the groups at each sign-in, and takes it away with them', async () => {
    const first = await signIn('a', {
      name: 'A',
      email: 'A@example.com',
      email_verified: true,
      groups: ['staff', 'leads'],
    });
    expect(first).toMatchObject({
      page: '/console/default/tickets',
      user: { name: 'A', email: 'a@example.com', role: 'admin' },
    });
    expect((await signIn('a', { groups: ['staff'] })).user).toMatchObject({ id: first.user.id, role: 'member' });
    expect(await signIn('a', { groups: ['constructor'] })).toMatchObject(REFUSED);
    expect(await me(first.visitor)).toBeUndefined();
    expect((await signIn('a', { groups: ['staff'] })).user.id).toBe(first.user.id);
  });

  it('finds a member by an address only when it is verified, and only for one subject', async () => {
    const email = 'b@example.com';
    const { id } = await me(await owner.invite('viewer', { email }));
    expect(await signIn('b1', { email, email_verified: false })).toMatchObject(REFUSED);
    expect((await signIn('b1', { email, groups: ['staff'] })).user).toMatchObject({ email: null, role: 'member' });
    expect((await signIn('b2', { email, email_verified: true })).user).toMatchObject({ id, role: 'viewer' });
    expect(await signIn('b3', { email, email_verified: true, groups: ['staff'] })).toMatchObject(REFUSED);
  });

  it("leaves the owner's role alone, and a removed member out", async () => {
    await deployment.sql(`UPDATE users SET email = 'o@example.com' WHERE role = 'owner'`);
    expect((await signIn('o', { email: 'o@example.com', email_verified: true, groups: ['staff'] })).user.role).toBe(
      'owner',
    );
    const { user } = await signIn('c', { groups: ['staff'] });
    await owner.call('DELETE', `/workspaces/default/members/${user.id}`, {});
    expect(await signIn('c', { groups: ['staff'] })).toMatchObject(REFUSED);
  });

  it.each(['state', 'nonce', 'verifier'])("refuses an answer whose %s is not this browser's", async (part) => {
    const result = await signIn('d', { groups: ['staff'] }, ({ cookies }, url) => {
      const attempt = JSON.parse(decodeURIComponent(cookies.get('gatehouse_oidc') as string));
      cookies.set('gatehouse_oidc', encodeURIComponent(JSON.stringify({ ...attempt, [part]: 'x'.repeat(43) })));
      return url;
    });
    expect(result).toMatchObject({ page: '/console/sign-in?error=failed', user: undefined });
    expect(bot.output).not.toContain(provider.env.OIDC_SECRET);
  });
});

it('counts attempts across replicas', async () => {
  const other = await deployment.run('api');
  const attempt = async (service: Service) =>
    (await new Visitor(service).call('POST', '/sign-in/link', { secret: 'no' })).status;
  expect(await attempt(other)).toBe(401);
  await Promise.all(Array.from({ length: 60 }, () => attempt(bot)));
  expect(await attempt(other)).toBe(429);
});
