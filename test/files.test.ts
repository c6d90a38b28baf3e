import { randomUUID } from 'node:crypto';
import {
  type FakeFile,
  type FakeModelRequest,
  type FakeTelegram,
  lastUserText,
  samplePdf,
  samplePng,
  sampleVoice,
  sampleZip,
  startFakeModel,
  startFakeTelegram,
  until,
} from '@gatehouse/testing';
import { beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  openTo,
  type Service,
  startBot,
  tell,
  textsIn,
} from './support/index.js';

const textFile = (name: string, text: string | Buffer): FakeFile => ({
  name,
  type: 'text/plain',
  bytes: Buffer.from(text),
});
const inline = ({ name, type, bytes }: FakeFile) => ({ name, type, data: bytes.toString('base64') });
const urlOf = ({ type, bytes }: FakeFile) => `data:${type};base64,${bytes.toString('base64')}`;
const mediaIn = ({ messages }: FakeModelRequest): string[] =>
  messages.flatMap(({ content }: any) =>
    Array.isArray(content) ? content.flatMap((part) => part.image_url?.url ?? part.file?.file_data ?? []) : [],
  );

const model = await closedAtEnd(startFakeModel());
const lastRequest = () => model.requests.at(-1)!;
const withModel = (more: object) => ({ ...agentOn(model).model, ...more });

let telegram: FakeTelegram;
let deployment: Deployment;
let bot: Service;
let thread = 0;

beforeEach(() => {
  thread++;
  model.requests.length = 0;
  model.respond = () => 'seen';
});

async function start(agent: object, files: Record<string, string | object> = {}) {
  telegram = await closedAtEnd(startFakeTelegram());
  const gateways = {
    'gateways/tg.json': openTo(telegram, { liveReplies: false }),
    'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
  };
  ({ deployment, bot } = await startBot({ 'agent.json': agent, ...gateways, ...files }, telegram.env));
}

/** What the bot writes in answer. */
async function send(text: string, file?: FakeFile) {
  const before = telegram.shown(thread).length;
  await tell(telegram, { thread, text, file });
  await deployment.settled();
  return textsIn(telegram, thread).slice(before);
}

const invoke = (body: object) => bot.post('/agent/invoke', body);

describe('a model with no tools', () => {
  beforeAll(() =>
    start(
      agentOn(model, {
        model: withModel({ takes: ['image', 'pdf'] }),
        transcription: withModel({}),
        gatewaySession: { policy: 'interrupt' },
        limits: { fileMegabytes: 3, filesPerMessage: 2, fileTextCharacters: 100, historyTokens: 2000 },
      }),
    ),
  );

  it('makes no object store until there is a file', async () => {
    expect(await send('hello')).toEqual(['seen']);
    expect(await (await deployment.bus()).manager.streams.names().next()).toEqual(['GATEHOUSE_IN']);
  });

  it('is sent images and PDFs byte for byte, by their content, while Postgres holds only references', async () => {
    const [png, pdf] = [samplePng(400_001), samplePdf(300_002)];
    expect(await send('', { ...png, name: 'notes.txt', type: 'text/plain' })).toEqual(['seen']);
    expect(await send('and this?', pdf)).toEqual(['seen']);

    expect(mediaIn(lastRequest())).toEqual([urlOf(png), urlOf(pdf)]);
    expect(lastUserText(lastRequest())).toMatch(/^and this\?\n\n.*report\.pdf/);
    expect(await deployment.count('turns WHERE length(transcript::text) > 2000')).toBe(0);
  });

  it('reads text up to the cap, in UTF-16 too, and not as the image that it claims to be', async () => {
    await send('', { ...textFile('a.png', `${'é'.repeat(100)}BEYOND`), type: 'image/png' });
    expect(mediaIn(lastRequest())).toEqual([]);
    expect(lastUserText(lastRequest())).toContain(`first 100 characters:]\n\`\`\`\n${'é'.repeat(100)}\n\`\`\``);

    await send('', textFile('sheet.csv', Buffer.from('\ufeffname,größe', 'utf16le')));
    expect(lastUserText(lastRequest())).toContain('\nname,größe\n');
  });

  it('reads the words of a voice note, and says so when they cannot be had', async () => {
    const voice = sampleVoice();
    model.hears = 'Where is my order?';
    expect(await send('', voice)).toEqual(['seen']);
    expect(model.recordings.at(-1)?.bytes.equals(voice.bytes)).toBe(true);
    expect(lastUserText(lastRequest())).toMatch(/^Where is my order\?/);

    model.hears = undefined;
    expect(await send('', voice)).toEqual([expect.stringContaining('could not make out')]);
    expect(model.requests).toHaveLength(1);
  });

  it('is not called for a file that it cannot read, unless words came with it', async () => {
    const notice = expect.stringMatching(/^I cannot read <code>archive\.zip<\/code>/);
    expect(await send('', sampleZip())).toEqual([notice]);
    expect(model.requests).toEqual([]);

    expect(await send('unpack this', sampleZip())).toEqual(['seen', notice]);
    expect(lastUserText(lastRequest())).toContain('cannot be shown');
  });

  it('does not fetch a file that is too large, and stops at one that only said it was small', async () => {
    const notice = expect.stringContaining('up to 3 MB');
    const downloads = telegram.callsOf('file').length;
    expect(await send('', samplePng(4 << 20))).toEqual([notice]);
    expect(telegram.callsOf('file')).toHaveLength(downloads);

    const { manager } = await deployment.bus();
    const stored = async () => (await manager.streams.info('OBJ_gatehouse-files')).state.bytes;
    const before = await stored();
    telegram.interceptNext('file', (response) => response.end(samplePng(4 << 20).bytes));
    expect(await send('', samplePng())).toEqual([notice]);
    expect(await stored()).toBe(before);
  });

  it('tries a download again after a 5xx or a cut, and tells of one that is refused', async () => {
    const png = samplePng(500_000);
    telegram.interceptNext('getFile', (response) => response.writeHead(502).end());
    telegram.interceptNext('file', (response) =>
      response
        .writeHead(200, { 'content-length': 500_000 })
        .write(png.bytes.subarray(0, 300_000), () => response.destroy()),
    );
    expect(await send('', png)).toEqual(['seen']);
    expect(mediaIn(lastRequest())).toEqual([urlOf(png)]);

    telegram.interceptNext('file', (response) => response.writeHead(404).end());
    expect(await send('', png)).toEqual([expect.stringContaining('could not fetch')]);
    expect(bot.output).not.toContain(telegram.env.TELEGRAM_BOT_TOKEN);
  });

  it('goes on without a file that it refuses, and is not sent that file again', async () => {
    const [png, pdf] = [samplePng(), samplePdf()];
    model.respond = (request) => (mediaIn(request).includes(urlOf(pdf)) ? { status: 400 } : 'seen');
    const { body } = await invoke({ input: 'compare', files: [png, pdf].map(inline) });
    expect(body.output).toMatch(/^seen\n\nI cannot read `report\.pdf`/);

    await invoke({ input: 'and now?', threadId: body.threadId });
    expect(model.requests.map(mediaIn)).toEqual([[urlOf(png), urlOf(pdf)], [urlOf(png)], [urlOf(png)]]);
  });

  it("counts earlier turns' files against the history window", async () => {
    const pictures = [samplePng(), samplePng(), samplePng()];
    for (const picture of pictures) await send('', picture);
    expect(mediaIn(lastRequest())).toEqual(pictures.slice(1).map(urlOf));
  });

  it('keeps the file of a turn that is interrupted while it is fetched', async () => {
    const png = samplePng();
    const asked = Promise.withResolvers<() => void>();
    telegram.interceptNext('file', (response) => asked.resolve(() => response.end(png.bytes)));
    await tell(telegram, { thread, text: '', file: png });
    const serve = await asked.promise;
    await tell(telegram, { thread, text: 'what is that?' });
    await deployment.stored();
    serve();
    await deployment.settled();

    expect(lastUserText(lastRequest())).toBe('what is that?');
    expect(mediaIn(lastRequest())).toEqual([urlOf(png)]);
  });

  it("takes a caller's files up to the count, and refuses those that are not base64", async () => {
    const files = [samplePng(2_900_000), samplePng(), samplePng()];
    expect((await invoke({ files: files.map(inline) })).body.output).toMatch(/^seen\n\nI take up to 2 files/);
    expect(mediaIn(lastRequest())).toEqual(files.slice(0, 2).map(urlOf));
    expect(await deployment.count('messages WHERE length(attachments::text) > 1000')).toBe(0);

    expect(await invoke({ input: 'hi', files: [{ data: urlOf(samplePng()) }] })).toMatchObject({
      status: 400,
      body: { error: 'files.0.data: must be base64' },
    });
    expect((await invoke({ files: [] })).body.error).toBe('input: must be text');
  });

  it('is told that a file has expired', async () => {
    await send('', samplePng());
    await (await deployment.bus()).manager.streams.purge('OBJ_gatehouse-files');
    expect(await send('again?')).toEqual(['seen']);
    expect(mediaIn(lastRequest())).toEqual([]);
    expect(lastRequest().messages[0]?.content).toMatch(/chart\.png.* has expired/);
  });
});

describe('a model with tools', () => {
  const TOOLS = {
    'tools/copy.ts': `export default {
      description: 'Copies the last file',
      run: async (_, { files }) => ({ copy: new File([await files.at(-1).bytes()], '../copy of ' + files.at(-1).name) }),
    };`,
    'tools/page.ts': `export default {
      description: 'Makes a page, an empty file and a note to itself',
      run(_, { attach }) {
        attach(new File(['for the model'], 'private.txt'), { send: false });
        return [new File(['<script>1</script>'], 'page "1".html', { type: 'text/html' }), new File([], 'empty.txt')];
      },
    };`,
    'gateways/mock.json': openTo({ connection: { type: 'mock' } }),
  };
  const callThenSay = (name: string, text = 'done') => {
    model.respond = ({ messages }) =>
      messages.some(({ role }) => role === 'tool') ? text : { toolCalls: [{ name, arguments: {} }] };
  };
  const follow = (url: string) => fetch(url.replace('https://bot.example', bot.url));

  beforeAll(() =>
    start(agentOn(model, { publicUrl: 'https://bot.example', gatewaySession: { policy: 'steer' } }), TOOLS),
  );

  it('lets a tool read a file that the model cannot, and sends the file that it returns', async () => {
    const zip = sampleZip(300_000);
    callThenSay('copy');
    expect(await send('', zip)).toEqual(['done', '']);
    expect(telegram.shownFiles(thread)).toMatchObject([{ name: 'copy of archive.zip' }]);
    expect(telegram.shownFiles(thread)[0]?.bytes.equals(zip.bytes)).toBe(true);
  });

  it("is shown a tool's image, which is an answer with no words", async () => {
    const png = samplePng();
    callThenSay('copy', '');
    expect(await send('copy it', png)).toEqual(['']);
    expect(mediaIn(lastRequest())).toEqual([urlOf(png), urlOf(png)]);
    expect(telegram.callsOf('sendPhoto')).toHaveLength(1);
    expect(model.refusals).toEqual([]);
  });

  it('says so when nobody read a file or can hear a recording', async () => {
    expect(await send('', samplePdf())).toEqual(['seen', expect.stringContaining('cannot read')]);
    expect(await send('', sampleVoice())).toEqual(['seen', expect.stringContaining('cannot listen')]);
  });

  it("names the platform's own limit for a file that it will not hand over", async () => {
    expect(await send('', samplePng(21 << 20))).toEqual([expect.stringContaining('up to 20 MB')]);
  });

  it('names a file that the channel cannot take, and sends none that was for the model alone', async () => {
    callThenSay('page');
    expect(await send('go')).toEqual(['done', '', 'I could not send <code>empty.txt</code> here.']);
    expect(telegram.shownFiles(thread)).toHaveLength(1);
    expect(JSON.stringify(lastRequest().messages)).toContain('for the model');
  });

  it('takes in the file of a message that steers the turn', async () => {
    const png = samplePng();
    const step = Promise.withResolvers<object>();
    model.respond = () => (model.requests.length === 1 ? step.promise : 'seen');
    await tell(telegram, { thread, text: 'start' });
    await until(() => model.requests.length);
    await tell(telegram, { thread, text: 'with this', file: png });
    await deployment.stored();
    step.resolve({ toolCalls: [{ name: 'unknown', arguments: {} }] });
    await deployment.settled();

    expect(model.requests.map(mediaIn)).toEqual([[], [urlOf(png)]]);
    expect(textsIn(telegram, thread)).toEqual(['seen']);
  });

  it('gives callers links that no browser runs', async () => {
    callThenSay('page');
    const [link] = (await invoke({ input: 'go' })).body.files;
    expect(link).toMatchObject({ name: 'page "1".html', type: 'text/html', size: 18 });
    expect(link.url).toMatch(/^https:\/\/bot\.example\/files\/[\da-f]{32}\//);

    const response = await follow(link.url);
    expect(await response.text()).toBe('<script>1</script>');
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': expect.stringMatching(/^attachment; filename="page _1_\.html"/),
      'content-security-policy': expect.stringContaining('sandbox'),
      'x-content-type-options': 'nosniff',
    });
    expect((await bot.post('/agent/stream', { input: 'go' })).text).toMatch(/event: files\ndata: .*empty\.txt/);
  });

  it('takes files from a program and gives it links, but none to what people sent', async () => {
    const [png, threadID] = [samplePng(300_000), randomUUID()];
    callThenSay('copy');
    expect((await bot.post('/gateways/mock/events', { threadID, files: [inline(png)] })).status).toBe(202);
    await deployment.settled();

    const { replies } = (await bot.get(`/gateways/mock/replies?threadID=${threadID}`)).body;
    expect(replies).toMatchObject([{ text: 'done', files: [{ type: 'image/png' }] }]);
    expect(png.bytes.equals(await (await follow(replies[0].files[0].url)).bytes())).toBe(true);
    const [{ id }] = await deployment.sql(`SELECT transcript #>> '{0,files,0,id}' AS id FROM turns ORDER BY seq DESC`);
    expect((await bot.get(`/files/${id}/chart.png`)).status).toBe(404);
  });

  it('fetches no file twice when its runner dies', async () => {
    const png = samplePng();
    const downloads = telegram.callsOf('file').length;
    model.respond = () => new Promise(() => {});
    await tell(telegram, { thread, text: '', file: png });
    await until(() => model.requests.length);
    await bot.stop('SIGKILL');
    // As if it had died before its checkpoint.
    await deployment.sql(`UPDATE turns SET transcript = NULL, claimed_until = now() WHERE state = 'running'`);
    model.respond = () => 'seen';
    bot = await deployment.up();
    await deployment.settled();

    expect(model.requests.map(mediaIn)).toEqual([[urlOf(png)], [urlOf(png)]]);
    expect(telegram.callsOf('file')).toHaveLength(downloads + 1);
  });
});

describe('an agent in code', () => {
  beforeAll(() =>
    start(
      { name: 'tester', limits: { fileLifetime: '10s' } },
      {
        'agent.ts': `export default async ({ text, files: [file], messages }) =>
          text !== 'echo' ? text + ' ' + (await file.text()) : messages.length > 1 ? 'here' : { tool: 'echo' };`,
        'tools/echo.ts': `export default { description: 'Gives the files back', run: (_, { files }) => files };`,
      },
    ),
  );

  it('gets the files, and a text that names them where there was none', async () => {
    expect(await send('read:', textFile('a.txt', 'one'))).toEqual(['read: one']);
    expect(await send('', textFile('b.txt', 'two'))).toEqual([expect.stringMatching(/b\.txt.* two$/)]);
  });

  it('gives links that expire', async () => {
    const [{ url }] = (await invoke({ input: 'echo', files: [inline(textFile('a.txt', 'one'))] })).body.files;
    expect((await bot.get(url)).text).toBe('one');
    await until(async () => (await bot.get(url)).status === 404);
  });
});
