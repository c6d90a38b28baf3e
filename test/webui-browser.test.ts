import { cpSync } from 'node:fs';
import { beforeAll, expect, it } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { openPage, type PageOptions, seriousViolations, startBrowser } from './support/browser.js';
import {
  agentOn,
  botFolder,
  ROOT,
  type Deployment,
  runsIn,
  type ScriptedModel,
  Service,
  startBot,
  startScriptedModel,
  toolFile,
} from './support/index.js';
import { halting } from './support/web-chat.js';

const KEY = 'the-chat-key-0123456';
const RICH = [
  '## Plans',
  '| Plan | Price |\n|---|--:|\n| Team | 20 |',
  '```js\nconst plan = "team";\n```',
  '<b>not bold</b> [bad](javascript:alert(1)) [good](https://example.com/) ![chart](https://example.com/chart.png)',
].join('\n\n');

let model: ScriptedModel;
let bot: Service;
let deployment: Deployment;
let browser: Browser;

beforeAll(async () => {
  model = await startScriptedModel();
  const files = {
    'agent.json': agentOn(model),
    'gateways/chat.json': { exposes: 'webui', path: '/chat', apiKeyEnvVar: 'CHAT_KEY' },
    'gateways/staff.json': {
      exposes: 'webui',
      path: '/staff',
      users: [{ username: 'first', passwordEnvVar: 'CHAT_KEY' }],
    },
    ...toolFile('refund', { more: 'approval: true' }),
  };
  [{ bot, deployment }, browser] = await Promise.all([startBot(files, { CHAT_KEY: KEY }), startBrowser()]);
}, 600_000);

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const shows = (page: Page, text: string | RegExp) =>
  page.getByRole('region', { name: 'Messages' }).getByText(text).waitFor();
const messageBox = (page: Page) => page.getByRole('textbox', { name: 'Message', exact: true });

async function openChat(options?: PageOptions): Promise<Page> {
  const page = await openPage(browser, options);
  await page.goto(`${bot.url}/chat`);
  await page.getByLabel('Key').fill(KEY);
  await page.keyboard.press('Enter');
  await shows(page, 'How can I help?');
  return page;
}

async function say(page: Page, text: string) {
  await messageBox(page).fill(text);
  await page.keyboard.press('Enter');
}

async function tabTo(page: Page, name: string) {
  for (let presses = 0; presses < 30; presses++) {
    if (await button(page, name).evaluate((element) => element.matches(':focus'))) return;
    await page.keyboard.press('Shift+Tab');
  }
  throw new Error(`The keyboard does not reach ${name}.`);
}

it('loads in under 250 KB gzipped', async () => {
  const page = await openChat();
  const urls: string[] = await page.evaluate(`performance.getEntriesByType('resource').map(({ name }) => name)`);
  let bytes = (await bot.get('/chat')).text.length;
  for (const url of urls.filter((each) => each.includes('/assets/'))) {
    const { headers } = await fetch(url, { headers: { 'accept-encoding': 'gzip' } });
    expect(headers.get('content-encoding')).toBe('gzip');
    bytes += Number(headers.get('content-length'));
  }
  expect(bytes).toBeGreaterThan(50_000);
  expect(bytes).toBeLessThan(250_000);
});

it("renders Markdown but never a model's HTML, and approves by keyboard, accessibly in both themes", async () => {
  const page = await openChat();
  model.on('plans', { text: RICH, reasoning: 'Comparing them' });
  await say(page, 'plans');
  await shows(page, '10 tokens in');
  await page.getByRole('cell', { name: 'Team' }).waitFor();
  await shows(page, '<b>not bold</b>');
  expect(await page.locator('article :is(b, img)').count()).toBe(0);
  expect(await page.getByRole('link').allTextContents()).toEqual(['good', 'chart (example.com)']);
  expect(await page.getByText('Comparing them').isVisible()).toBe(false);

  model.on('refund me', { toolCalls: [{ name: 'refund', arguments: { amount: 250 } }] });
  await say(page, 'refund me');
  await shows(page, 'Run refund?');
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, 'Switch to the dark theme').click();
  expect(await seriousViolations(page)).toEqual([]);

  await page.reload();
  await tabTo(page, 'Approve');
  await page.keyboard.press('Enter');
  await shows(page, 're refund me');
  expect(runsIn(deployment.folder)).toEqual(['refund 250']);
  expect(await page.locator('html').getAttribute('data-mantine-color-scheme')).toBe('dark');
});

it('picks an answer up after a reload and a dropped connection, and takes a steer', async () => {
  const page = await openChat({ expectedErrors: /net::ERR_/ });
  const { text, goOn } = halting('First half, ', 'second half.');
  model.on('long one', { text, toolCalls: [{ name: 'unknown', arguments: {} }] });
  await say(page, 'long one');
  await shows(page, 'First half,');
  await page.route('**/follow?*', (route) => route.abort());
  await page.reload();
  await shows(page, 'Reconnecting');
  await page.unrouteAll();
  await shows(page, 'First half,');

  await messageBox(page).fill('be brief');
  await Promise.all([page.waitForResponse('**/send'), button(page, 'Steer').click()]);
  goOn();
  await button(page, 'Retry').waitFor();
  expect(await page.getByRole('article').allInnerTexts()).toEqual([
    'long one',
    'be brief',
    expect.stringMatching(/First half, second half\.\s+re be brief/),
  ]);
});

it('keeps the partial text of a stopped answer, then retries and edits', async () => {
  const page = await openChat();
  model.on('to stop', { text: 'So far so good', ending: 'stall' });
  await say(page, 'to stop');
  await shows(page, 'So far so good');
  await button(page, 'Stop').click();
  await shows(page, 'Stopped');
  await page.reload();
  await shows(page, 'So far so good');

  await button(page, 'Retry').click();
  await shows(page, 're to stop');
  await button(page, 'Edit').click();
  await page.getByLabel('Edited message').fill('edited');
  await page.keyboard.press('Enter');
  await shows(page, 're edited');
  expect(await page.getByRole('article').count()).toBe(2);
});

it('signs in, attaches a file and manages conversations on a phone', async () => {
  const page = await openPage(browser, { viewport: { width: 390, height: 780 }, expectedErrors: /status of 401/ });
  await page.goto(`${bot.url}/staff`);
  await page.getByLabel('Username').fill('first');
  await page.getByLabel('Password').fill('wrong');
  await page.keyboard.press('Enter');
  await page.getByText('The username or the password is wrong.').waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByLabel('Password').fill(KEY);
  await page.keyboard.press('Enter');

  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'note.txt', mimeType: 'text/plain', buffer: Buffer.from('inside the note') });
  await messageBox(page).fill('one');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('two');
  await page.keyboard.press('Enter');
  await shows(page, '10 tokens in');
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/(?=.*one\\ntwo).*inside the note/);

  await button(page, 'Show conversations').click();
  await button(page, 'Options for one two').click();
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByRole('menuitem', { name: 'Rename' }).click();
  await page.getByLabel('Title').fill('Notes');
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Notes' }).waitFor();
  await button(page, 'Show conversations').click();
  await button(page, 'Options for Notes').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await button(page, 'Delete').click();
  await shows(page, 'How can I help?');
});

it('takes a newcomer from the link that the quick start prints to an approved refund', async () => {
  const folder = botFolder();
  cpSync(`${ROOT}examples/quickstart`, folder, { recursive: true, filter: (path) => !path.includes('.gatehouse') });
  const demo = await new Service(['up', folder, '--port', 0]).ready();
  const [, link = ''] = await demo.prints(/Open the chat: +(\S+)/);
  expect((await demo.post('/chat/api/invoke', { input: 'refund 250' })).status).toBe(401);

  const page = await openPage(browser);
  await page.goto(link);
  await button(page, 'refund 250').click();
  await button(page, 'Approve').click();
  await shows(page, /Demo agent.*Refunded 250/);
  await button(page, 'Sign out').click();
  await page.getByLabel('Token').waitFor();
  expect(await demo.stop()).toBe(0);
});
