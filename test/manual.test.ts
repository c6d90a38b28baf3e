import { execFile, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { sendJson, startFakeServer, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import {
  atEnd,
  botFolder,
  closedAtEnd,
  type Files,
  gatehouse,
  ROOT,
  signed,
  startBot,
  writeFiles,
} from './support/index.js';

const SECRET = 'a-secret-for-the-manual';

function blocksOf(page: string) {
  const blocks = readFileSync(`${ROOT}docs/${page}`, 'utf8').matchAll(/^```(\w*)\n([^]*?)^```$/gm);
  return [...blocks].map(([, language, text = '']) => ({ language, text }));
}

/** The blocks whose first line is a comment with a file's name. */
function filesOf(page: string, adapt = (text: string) => text): Files {
  return Object.fromEntries(
    blocksOf(page).flatMap(({ text }) => {
      const file = /^\/\/ (\S+)\n/.exec(text)?.[1];
      return file ? [[file, adapt(text)]] : [];
    }),
  );
}

/** Each `$` line of the console blocks, and what it prints. There, `...` stands for anything within a line. */
function commandsOf(page: string) {
  return blocksOf(page)
    .filter(({ language }) => language === 'console')
    .flatMap(({ text }) => text.split(/^\$ /m).slice(1))
    .map((entry) => {
      const [command = '', ...lines] = entry.trim().split('\n');
      const pieces = lines.join('\n').split('...');
      return { command, prints: new RegExp(`^${pieces.map((piece) => RegExp.escape(piece)).join('.*')}$`) };
    });
}

/** The bot of the page on tools, with more files, and the shop that its tool calls. */
async function startExample(files: Files = {}) {
  const refunds: object[] = [];
  const shop = await closedAtEnd(
    startFakeServer((call, response) => {
      refunds.push({ ...JSON.parse(call.body), key: call.headers['idempotency-key'] });
      sendJson(response, 200, {});
    }),
  );
  const { deployment, bot } = await startBot(
    { 'agent.json': { name: 'shop' }, ...filesOf('tools.md'), ...files },
    { SHOP_URL: shop.url, HTTP_GATEWAY_SECRET: SECRET, AGENT_API_KEY: SECRET },
  );
  const atBot = (text: string) => text.replaceAll('http://127.0.0.1:3000', bot.url);
  const options = {
    cwd: deployment.folder,
    env: { ...deployment.env, PATH: `${dirname(process.execPath)}:${process.env.PATH}` },
  };

  /** A reader types slowly enough for the bot to have done all that it can. */
  async function idle() {
    await deployment.stored();
    const unfinished = `(SELECT FROM turns WHERE finished_at IS NULL AND (state <> 'waiting' OR nudged)
      UNION ALL SELECT FROM deliveries WHERE finished_at IS NULL) work`;
    await until(async () => (await deployment.count(unfinished)) === 0);
  }

  async function follow(page: string) {
    for (const { command, prints } of commandsOf(page)) {
      const script = `gatehouse() { node "$0" "$@"; }\n${atBot(command)}`;
      const { stdout } = await promisify(execFile)('sh', ['-c', script, `${ROOT}dist/bin/gatehouse.js`], options);
      expect(stdout.trim()).toMatch(prints);
      await idle();
    }
  }

  return { refunds, follow, atBot, options };
}

it('runs the tool of the page on tools', async () => {
  const { follow, refunds } = await startExample();

  await follow('tools.md');

  expect(refunds).toEqual([{ customer: expect.any(String), amount: 20, key: expect.any(String) }]);
});

it('refunds once after the two approvals of the page on approvals', async () => {
  const { follow, refunds } = await startExample(filesOf('approvals.md'));

  await follow('approvals.md');

  expect(refunds).toMatchObject([{ customer: 'customer', amount: 250 }]);
});

it('answers the calls of the pages on the agent API and the mock channel', async () => {
  const { follow, refunds } = await startExample({ ...filesOf('agent-api.md'), ...filesOf('channels/mock.md') });

  await follow('agent-api.md');
  await follow('channels/mock.md');

  expect(refunds).toMatchObject([{ amount: 20 }, { amount: 250 }]);
});

it('serves the client and the receiver of the page on the HTTP channel', async () => {
  const page = 'channels/http.md';
  const onFreePort = `.listen(0, '127.0.0.1', function () { console.log(this.address().port); })`;
  const receiver = spawn(process.execPath, ['receiver.mjs'], {
    cwd: botFolder(filesOf(page, (text) => text.replace(/\.listen\(4000.*\)/, onFreePort))),
    env: { HTTP_GATEWAY_SECRET: SECRET },
  });
  atEnd(() => receiver.kill());
  let heard = '';
  receiver.stdout.setEncoding('utf8').on('data', (text) => (heard += text));
  const receiverUrl = `http://127.0.0.1:${await until(() => /^\d+(?=\n)/.exec(heard)?.[0])}`;
  const { follow, refunds, atBot, options } = await startExample(
    filesOf(page, (text) => text.replace('http://127.0.0.1:4000', receiverUrl)),
  );
  writeFiles(options.cwd, { 'gatehouse.mjs': filesOf(page, atBot)['gatehouse.mjs'] });

  await follow(page);
  await until(() => heard.includes('response.completed Refunded 250.'));
  const forged = await fetch(receiverUrl, { method: 'POST', body: '{}', headers: signed('another-secret', '{}') });

  expect(refunds).toMatchObject([{ customer: 'customer', amount: 250 }]);
  expect(heard).toMatch(/^approval\.requested [^]*^approval\.resolved /m);
  expect(forged.status).toBe(401);
});

it('finds no fault in the files of the pages on configuration and the terminal', async () => {
  const folder = botFolder({ 'agent.json': blocksOf('configuration.md')[0].text, ...filesOf('channels/cli.md') });

  expect((await gatehouse(['check', folder])).stdout).toBe('No faults.\n');
});
