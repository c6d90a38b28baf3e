import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  ChannelHarness,
  failureOf,
  type FakeSignal,
  outgoingFile,
  PlatformHarness,
  startFakeSignal,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import signal from './index.js';

let fake: FakeSignal;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeSignal();
  harness = new PlatformHarness(signal, fake);
});
afterEach(() => harness.stop());

describe('a send', () => {
  it('carries its styles, and in a group quotes the question in its first part', async () => {
    const reply = await harness.reply('**yes**', { thread: 1, group: true });
    await harness.channel.send({ ...reply, part: { index: 1, count: 2 } });
    await harness.channel.send({ ...reply, part: { index: 2, count: 2 } });
    const plain = { account: '+15550100', groupId: reply.to.groupId, message: 'yes', textStyle: ['0:3:BOLD'] };
    const quote = { quoteAuthor: fake.senderId(1), quoteTimestamp: harness.stored[0]?.sentAt };
    expect(fake.callsOf('send')).toEqual([{ ...plain, ...quote }, plain]);
  });

  it('is delivered when one member of a group got it', async () => {
    const results = [{ type: 'SUCCESS' }, { type: 'UNREGISTERED_FAILURE' }];
    fake.answerNext('send', { result: { timestamp: 7, results } });
    expect(await harness.channel.send(await harness.reply('hi', { thread: 1, group: true }))).toEqual({ id: '7' });
  });

  it.each([
    [-1, { type: 'NETWORK_FAILURE' }, 'retry', /NETWORK_FAILURE/],
    [-5, { type: 'RATE_LIMIT_FAILURE', token: 'challenge' }, 'retry', /captcha/],
    [-4, { type: 'IDENTITY_FAILURE' }, 'rejected', /safety number/],
    [-1, { type: 'INVALID_PRE_KEY_FAILURE' }, 'rejected', /INVALID_PRE_KEY_FAILURE/],
  ])('reads error %d by its result %j', async (code, result, kind, cause) => {
    fake.answerNext('send', { error: { code, message: 'Failed', data: { response: { results: [result] } } } });
    const failure = await failureOf(harness.channel.send(await harness.reply('hi')));
    expect(failure).toMatchObject({ kind, message: expect.stringMatching(cause) });
  });

  it('reaches a configured chat, in the thread that it writes from', async () => {
    for (const group of [false, true]) {
      const { thread } = await harness.hear({ thread: 1, group, text: 'hi' });
      expect(thread.key).toMatch(signal.descriptor.chat?.pattern as RegExp);
      const place = harness.channel.addressOf?.(thread.key);
      expect(place?.thread).toEqual(thread);
      await harness.channel.send(harness.part(place?.address ?? {}, 'first'));
    }
    expect(harness.shownTexts()).toEqual(['first', 'first']);
  });

  it('is not edited once the apps would drop the edit', async () => {
    const old = { id: String(Date.now() - 24 * 3600_000) };
    expect((await failureOf(harness.channel.edit?.(old, await harness.reply('late')))).kind).toBe('rejected');
  });
});

describe('a file', () => {
  const never = new AbortController().signal;
  async function downloadFrom(answer: string, chunkSize: number) {
    const chunks = answer.match(new RegExp(`.{1,${chunkSize}}`, 'g'))?.map((text) => Buffer.from(text)) ?? [];
    const fetchFile = async () => ({ headers: {}, body: Readable.from(chunks) });
    const { channel } = new ChannelHarness(signal, fake, { fetchFile });
    return buffer((await channel.download?.({ ref: { id: 'a' } }, never)) as AsyncIterable<Uint8Array>);
  }

  it.each([1, 200, 201, 202])('of %d bytes goes as a data URI, whatever its name and type', async (size) => {
    const file = { name: '/etc/"a",b;c=ü+.txt', type: 'text/plain; charset=utf-8', bytes: randomBytes(size) };
    await harness.channel.send({ ...(await harness.reply('a')), text: '', files: [outgoingFile(file)] });
    expect(fake.shownFiles(1)).toEqual([{ ...file, type: 'text/plain' }]);
  });

  it('is not taken when the daemon could not read it', () => {
    const takes = (size: number) => harness.channel.files?.takes({ name: 'a', type: 'a/b', size }, {});
    expect([0, 14_000_000, 15_000_000].map(takes)).toEqual([false, true, false]);
  });

  it.each([1, 3, 7, 1000])('is decoded from chunks of %d, with escaped slashes', async (chunkSize) => {
    const bytes = Buffer.concat([Buffer.alloc(9, 0xff), randomBytes(92)]);
    const answer = JSON.stringify({ id: 1, result: { data: bytes.toString('base64') } }).replaceAll('/', '\\/');
    expect(await downloadFrom(answer, chunkSize)).toEqual(bytes);
  });

  it('fails when it is cut short, or gone', async () => {
    expect((await failureOf(downloadFrom('{"result":{"data":"QUJD', 5))).kind).toBe('retry');
    const gone = (await harness.channel.download?.({ ref: { id: 'gone' } }, never)) as AsyncIterable<Uint8Array>;
    expect(await failureOf(buffer(gone))).toMatchObject({ kind: 'rejected', message: expect.stringMatching(/find/) });
  });
});

describe('diagnose', () => {
  const problemsOf = async (connection: object, env: object = {}) => {
    const changed = { connection: { ...fake.connection, ...connection }, env: { ...fake.env, ...env } };
    const diagnosis = await new ChannelHarness(signal, changed).channel.diagnose?.();
    return diagnosis?.findings.filter(({ level }) => level !== 'ok').map(({ level, fix }) => `${level}: ${fix}`);
  };

  it('passes a good set-up, and takes no message from the daemon', async () => {
    expect(await problemsOf({})).toEqual([]);
    expect(fake.streamRequests).toEqual([]);
  });

  it('gives the fix for each usual mistake', async () => {
    const one = (pattern: RegExp) => [expect.stringMatching(pattern)];
    expect(await problemsOf({}, { SIGNAL_ACCOUNT: '+15550199' })).toEqual(one(/^error.*runs this account/));
    expect(await problemsOf({ httpUrl: `${fake.connection.httpUrl as string}/v2` })).toEqual(one(/rest-api/));
    expect(await problemsOf({ noteToSelf: true })).toEqual(one(/^warning.*signal-cli link/));
    fake.answerNext('listDevices', { error: { code: -3, message: 'Failed to get linked devices' } });
    expect(await problemsOf({})).toEqual(one(/^error.*can reach Signal/));
    const gone = await startFakeSignal();
    await gone.close();
    expect(await problemsOf(gone.connection)).toEqual(one(/^error.*daemon --http/));
  });
});
