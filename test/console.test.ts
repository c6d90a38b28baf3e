import { type FakeSlack, startFakeSlack, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import type { Browser, BrowserContext, Locator, Page } from 'playwright-core';
import { openPage, outOfTabOrder, type PageOptions, seriousViolations, startBrowser } from './support/browser.js';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  MOCK,
  mockThread,
  openTo,
  runsIn,
  type ScriptedModel,
  type Service,
  startBot,
  startScriptedModel,
  tell,
  textsIn,
  textsUpTo,
  toolFile,
} from './support/index.js';
import { startOidcProvider } from './support/oidc-provider.js';

const MARKUP = '<img src=x onerror=alert(1)> <b>bold</b>';
const REFUSED = /status of 4\d\d/;

let browser: Browser;
let model: ScriptedModel;
let deployment: Deployment;
let bot: Service;
let storageState: Awaited<ReturnType<BrowserContext['storageState']>>;
let signInLink: string;

beforeAll(async () => {
  const provider = await startOidcProvider({ lead: { name: 'Lead', groups: ['leads'] }, stranger: {} });
  model = await startScriptedModel();
  const auth = { oidc: { ...provider.config, groupRoles: { leads: 'admin' } } };
  const files = {
    // The tests go through in seconds what takes a person minutes.
    'agent.json': agentOn(model, {
      auth,
      approvals: { refund: { decisions: ['approve', 'edit', 'reject'] } },
      limits: { callsPerMinute: 1000 },
    }),
    'gateways/shop.json': openTo(MOCK),
    ...toolFile('refund', { more: 'approval: true' }),
  };
  [browser, { deployment, bot }] = await Promise.all([startBrowser(), startBot(files, provider.env)]);
  signInLink = JSON.parse((await deployment.command('sign-in', '--url', bot.url, '--json')).stdout).link;
  const page = await openPage(browser);
  await page.goto(signInLink);
  await heading(page, 'Overview').waitFor();
  // A name that the scripted model knows for a speaker's.
  await deployment.sql(`UPDATE users SET name = 'User1'`);
  storageState = await page.context().storageState();
  await page.close();
});

const heading = (page: Page, name: string) => page.getByRole('heading', { name, exact: true });
const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
const follow = (page: Page, name: string | RegExp) => page.getByRole('link', { name }).first().press('Enter');
const shows = (within: Page | Locator, text: string | RegExp) => within.getByText(text).first().waitFor();

/** The focus returns to the dialog's button, and must not be fought over. */
async function closeDialog(page: Page) {
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
}

async function asOwner(path: string, options: PageOptions = {}) {
  const page = await openPage(browser, { storageState, ...options });
  await page.goto(`${bot.url}/console/default${path}`);
  return page;
}

async function expectAccessible(page: Page) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'hidden' });
  expect(await seriousViolations(page)).toEqual([]);
}

async function aimAt(page: Page, slack: FakeSlack) {
  await page.getByText('Advanced settings').press('Enter');
  await page.getByLabel('API base URL').fill(slack.connection.apiBaseUrl);
}

async function enterTokens(page: Page, { env }: FakeSlack, botToken = env.SLACK_BOT_TOKEN) {
  await page.getByLabel('Bot token').fill(botToken);
  await page.getByLabel('App-level token').fill(env.SLACK_APP_TOKEN);
  await page.keyboard.press('Enter');
}

it('connects Slack, links by code, shows a mention live and writes back, all by keyboard', async () => {
  const slack = await closedAtEnd(startFakeSlack());
  slack.api.users.set(slack.senderId(1), { real_name: 'Person1' });
  const page = await asOwner('/connect', { expectedErrors: REFUSED });
  await follow(page, /^Slack/);
  await page.getByLabel('Bot token').fill('xapp-1');
  await shows(page, 'The bot token must start with xoxb-');
  await aimAt(page, slack);
  await enterTokens(page, slack, 'xoxb-revoked');
  await shows(page.getByRole('alert'), 'invalid_auth');
  await expectAccessible(page);
  await enterTokens(page, slack);

  await button(page, 'Link my account').press('Enter');
  const code = (await page.getByRole('dialog').locator('code').innerText()).slice(-6);
  await expectAccessible(page);
  await until(
    async () => (await deployment.count(`connection_states WHERE connection = 'slack' AND state = 'connected'`)) > 0,
  );
  await slack.command({ thread: 1, text: `link ${code}` }).accepted();
  await shows(page.getByRole('dialog'), 'Linked to');
  await closeDialog(page);

  await follow(page, 'Conversations');
  const answer = model.hold(MARKUP);
  await tell(slack, { thread: 2, group: true, text: MARKUP });
  await follow(page, /bold/);
  const transcript = page.getByRole('log');
  await shows(transcript, 'Working');
  answer.release(`**Done** ${MARKUP} ![chart](${bot.url}/chart.png)`);
  await transcript.locator('strong', { hasText: 'Done' }).waitFor();
  expect(await transcript.getByText(MARKUP).count()).toBe(2);
  expect(await transcript.locator('img, b').count()).toBe(0);

  await page.getByLabel('Message', { exact: true }).fill('from the console');
  await page.keyboard.press('Enter');
  await textsUpTo(slack, 2, 're from the console');
  expect(textsIn(slack, 2).at(-2)).toContain('from the console');
  await shows(transcript, 're from the console');
  await expectAccessible(page);

  await button(page, 'Take over').press('Enter');
  await shows(page, 'has taken over');
  await expectAccessible(page);
  await button(page, 'Hand back').press('Enter');
  await until(async () => (await deployment.count('handoffs')) === 0);

  await page.getByRole('searchbox').fill('console');
  await page.locator('mark').first().waitFor();
  await transcript.getByRole('link', { name: 'Trace' }).first().press('Enter');
  await shows(page.getByRole('region', { name: 'Steps' }), 'Sent');
  await expectAccessible(page);
});

it('creates the app for the operator, customises the bot and disconnects', async () => {
  const slack = await closedAtEnd(startFakeSlack());
  const page = await asOwner('/connect/new/slack');
  await page.getByRole('tab', { name: 'Paste credentials' }).press('ArrowRight');
  await page.getByLabel('App name').fill('Helper');
  await page.getByLabel('Connection name').fill('guided');
  await page.getByLabel('Configuration refresh token').fill(slack.api.apps.refreshToken);
  await aimAt(page, slack);
  await page.keyboard.press('Enter');
  await heading(page, 'The app is created').waitFor();
  await enterTokens(page, slack);
  await follow(page, 'View the connection');

  await button(page, 'Customise the bot').press('Enter');
  const dialog = page.getByRole('dialog');
  expect(await dialog.getByLabel('App name').inputValue()).toBe('Helper');
  await dialog.getByLabel('App name').fill('Renamed');
  await page.keyboard.press('Enter');
  await dialog.waitFor({ state: 'hidden' });
  expect(slack.api.apps.manifest?.display_information.name).toBe('Renamed');
  await expectAccessible(page);

  await button(page, 'Disconnect').press('Enter');
  await button(dialog, 'Disconnect').press('Enter');
  await follow(page, /^shop/);
  await shows(page, "a file in the bot's folder");
  expect(await button(page, 'Disconnect').count()).toBe(0);
  expect(await deployment.count(`connections WHERE name = 'guided'`)).toBe(0);
});

it('keeps the line breaks of a pasted private key', async () => {
  const key = '-----BEGIN KEY-----\nabc\n-----END KEY-----';
  const page = await asOwner('/connect/new/github', { permissions: ['clipboard-read', 'clipboard-write'] });
  await page.getByText('Advanced settings').press('Enter');
  await page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(key)})`);
  await page.getByLabel(/private key/i).press('Control+V');
  expect(await page.locator('textarea:focus').inputValue()).toBe(key);
});

it('runs a tool with the arguments that the approver edited, and retries a failed turn', async () => {
  const page = await asOwner('/approvals', { colorScheme: 'dark', expectedErrors: REFUSED });
  await shows(page, 'Nothing waits for you');
  model.on('refund me', { toolCalls: [{ name: 'refund', arguments: { amount: 500 } }] });
  await mockThread(bot, 'shop', 'refund').say('refund me');
  await button(page, 'Edit').waitFor();
  await expectAccessible(page);
  await button(page, 'Edit').press('Enter');
  for (const [text, fault] of [
    ['{', 'This is not a JSON object.'],
    ['{"amount": -1}', 'The edited arguments are not valid'],
    ['{"amount": 50}', 'Nothing waits for you'],
  ]) {
    await page.getByLabel('Arguments').fill(text);
    await button(page, 'Approve with these').press('Enter');
    await shows(page, fault);
  }
  await until(() => runsIn(deployment.folder).length);
  expect(runsIn(deployment.folder)).toEqual(['refund 50']);

  const thread = mockThread(bot, 'shop', 'failing');
  model.on('try this', { status: 400 });
  await follow(page, 'Failed work');
  await thread.say('try this');
  await button(page, 'Retry').waitFor();
  await expectAccessible(page);
  await button(page, 'Retry').press('Enter');
  await thread.repliesUpTo('re try this');
  await shows(page, 'Nothing has failed');
});

it('lets an invited viewer read on a phone, offers them no way to write, and shuts them out when removed', async () => {
  await mockThread(bot, 'shop', 'read').say('for the viewer');
  const owner = await asOwner('/members');
  await button(owner, 'Invite').press('Enter');
  await owner.getByRole('dialog').getByLabel('Role').selectOption('viewer');
  await button(owner, 'Create invitation').press('Enter');
  const invitation = await owner.getByRole('dialog').locator('code').innerText();
  await closeDialog(owner);

  const page = await openPage(browser, { viewport: { width: 390, height: 800 }, expectedErrors: REFUSED });
  await page.goto(invitation);
  await page.getByLabel('Your name').fill('Reader');
  await page.keyboard.press('Enter');
  await button(page, 'Menu').press('Enter');
  await page.getByRole('navigation').getByRole('link', { name: 'Members' }).waitFor();
  expect(await page.getByRole('link', { name: 'Audit' }).count()).toBe(0);
  await follow(page, 'Conversations');
  await follow(page, /for the viewer/);
  await shows(page, 'Your role can read this conversation, but not write in it.');
  expect(await page.getByRole('textbox').or(button(page, 'New ticket')).count()).toBe(0);
  await page.goto(`${bot.url}/console/default/connect/new/slack`);
  await shows(page, 'This page needs the role admin');

  await shows(owner, 'Reader');
  await expectAccessible(owner);
  await button(owner, 'Remove').press('Enter');
  await button(owner.getByRole('dialog'), 'Remove').press('Enter');
  await heading(page, 'Sign in').waitFor();
});

it('signs in by OpenID Connect to the page that was asked for, and says why when it does not', async () => {
  const page = await openPage(browser, { expectedErrors: REFUSED });
  async function signInAs(account: string) {
    await page.context().clearCookies();
    await page.goto(`${bot.url}/console/default/audit`);
    await follow(page, 'Continue with single sign-on');
    await page.getByLabel('Account').fill(account);
    await page.keyboard.press('Enter');
  }
  await signInAs('stranger');
  await shows(page.getByRole('alert'), 'You are in no group that has a role here');
  await expectAccessible(page);

  await signInAs('lead');
  await heading(page, 'Audit').waitFor();
  await shows(page, 'session.open');
  await expectAccessible(page);
  await button(page, 'Sign out').press('Enter');
  await heading(page, 'Sign in').waitFor();

  await page.goto(signInLink);
  await shows(page.getByRole('alert'), 'This link is unknown, used or expired');
  expect(page.url()).not.toContain('token');
});

it('files a ticket, makes a token that works, and recovers from a failed load', async () => {
  const page = await asOwner('', { expectedErrors: /status of 429/ });
  await heading(page, 'Reply time').waitFor();
  await expectAccessible(page);

  await page.route('**/tickets', (route) => route.fulfill({ status: 429, json: { error: 'Wait a minute.' } }), {
    times: 1,
  });
  await follow(page, 'Tickets');
  await shows(page.getByRole('alert'), 'Wait a minute.');
  await button(page, 'Try again').press('Enter');
  await shows(page, 'No tickets yet');
  await button(page, 'New ticket').press('Enter');
  await page.getByLabel('Title').fill(MARKUP);
  await page.keyboard.press('Enter');
  await heading(page, MARKUP).waitFor();
  await page.getByLabel('Status').selectOption('done');
  await until(async () => (await deployment.count(`tickets WHERE status = 'done'`)) === 1);
  await expectAccessible(page);

  await follow(page, /Profile/);
  await button(page, 'New token').press('Enter');
  await page.getByRole('dialog').getByLabel('Name').fill('reports');
  await page.keyboard.press('Enter');
  const secret = await page.getByRole('dialog').locator('code').innerText();
  expect((await bot.get('/console/api/me', { authorization: `Bearer ${secret}` })).body.user.role).toBe('owner');
  await closeDialog(page);
  await expectAccessible(page);

  await button(page, 'Edit').press('Enter');
  await page.getByLabel('Email').fill('owner@example.com');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('main'), 'owner@example.com');
});

it('approves, rejects, drops, withdraws, revokes, unlinks and changes a role, by keyboard', async () => {
  const page = await asOwner('/approvals');
  async function confirm(label: string, done: string) {
    await button(page, label).first().press('Enter');
    await button(page.getByRole('dialog').last(), label).press('Enter');
    await shows(page, done);
  }
  const thread = mockThread(bot, 'shop', 'decided');
  for (const amount of [7, 8]) model.on(`refund ${amount}`, { toolCalls: [{ name: 'refund', arguments: { amount } }] });
  await thread.say('refund 7');
  await confirm('Reject', 'Nothing waits for you');
  await thread.say('refund 8');
  await button(page, 'Approve').press('Enter');
  await until(() => runsIn(deployment.folder).includes('refund 8'));
  expect(runsIn(deployment.folder)).not.toContain('refund 7');

  model.on('drop this', { status: 400 });
  await thread.say('drop this');
  await follow(page, 'Failed work');
  await confirm('Drop', 'Nothing has failed');

  await deployment.command('member', 'invite');
  await deployment.command('member', 'add', 'Helper');
  await deployment.command('token', 'create');
  await follow(page, 'Members');
  await confirm('Withdraw', 'No open invitations');
  await confirm('Revoke', 'Token revoked');
  await page.getByLabel('Role of Helper').press('v');
  await shows(page, 'Role changed');
  expect((await deployment.command('member')).stdout).toMatch(/Helper +- +viewer/);

  await follow(page, /Profile/);
  await confirm('Unlink', 'No linked accounts');
});

it('reaches every control of every page with the Tab key', async () => {
  model.on('refund again', { toolCalls: [{ name: 'refund', arguments: { amount: 5 } }] });
  model.on('fail again', { status: 400 });
  for (const text of ['refund again', 'fail again']) await mockThread(bot, 'shop', text.replace(' ', '-')).say(text);
  await until(async () => (await deployment.count('approvals WHERE outcome IS NULL')) > 0);
  const page = await asOwner('');
  await heading(page, 'Overview').waitFor();

  const toVisit = new Map([['/console/default', page.url()]]);
  for (const [kind, url] of toVisit) {
    await page.goto(url);
    await page.getByRole('main').getByRole('heading').first().waitFor();
    await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'hidden' });
    // A list that is refreshed during the walk has new rows, so the walk is made again.
    let missed: string[] = [];
    await until(async () => (missed = await outOfTabOrder(page)).length === 0).catch(() => undefined);
    expect([kind, missed]).toEqual([kind, []]);
    const links = await page.locator('a[href^="/console/default"]').evaluateAll((all) => all.map(({ href }) => href));
    // One page of each kind: the last part of a longer path is an id.
    for (const link of links) {
      const linked = new URL(link).pathname.replace(/^((?:\/[^/]+){3,})\/[^/]+$/, '$1/*');
      if (!toVisit.has(linked)) toVisit.set(linked, link);
    }
  }
  expect(toVisit.size).toBeGreaterThan(12);

  await page.evaluate(`document.body.insertAdjacentHTML('beforeend', '<a role="button">Mouse only</a>')`);
  expect(await outOfTabOrder(page)).toEqual(['<a role="button">Mouse only</a>']);
});

it('answers an unknown route of the API with an error, and not with the page', async () => {
  expect((await bot.get('/console/api/nothing')).status).toBe(404);
  expect((await bot.get('/console/default/nothing')).headers.get('content-security-policy')).toContain(
    "default-src 'none'",
  );
});
