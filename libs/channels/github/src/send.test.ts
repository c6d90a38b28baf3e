import type { Channel } from '@gatehouse/core';
import { failureOf, type FakeGitHub, PlatformHarness, startFakeGitHub, startFakeServer } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import github from './index.js';

let harness: PlatformHarness<FakeGitHub>;
let fake: FakeGitHub;
let channel: Required<Channel>;
beforeEach(async () => {
  harness = new PlatformHarness(github, await startFakeGitHub());
  fake = harness.fake;
  channel = harness.channel as Required<Channel>;
});
afterEach(() => harness.stop());

const routesCalled = () => fake.calls.map(({ method, url }) => `${method} ${url.pathname}`);

describe('a reply', () => {
  it('goes to its issue, and ends with its marker', async () => {
    await channel.send({ ...(await harness.reply('Hello', { thread: 7 })), key: 'abc.0' });
    expect(routesCalled()).toEqual(['POST /repos/acme/widgets/issues/7/comments']);
    expect(harness.shownTexts(7)).toEqual(['Hello\n\n<!-- gatehouse:abc.0 -->']);
  });

  it('goes under the root of its review thread, where it can be found and edited', async () => {
    const root = fake.say({ thread: 7, text: 'why?', review: {} }).commentId;
    const { replyTo } = await harness.receiveMessage(fake.say({ thread: 7, text: '?', review: { inReplyTo: root } }));
    const reply = harness.part(replyTo, 'Because');
    const sent = await channel.send(reply);
    await channel.edit(sent, { ...reply, text: 'Edited' });

    expect(routesCalled()[0]).toBe(`POST /repos/acme/widgets/pulls/7/comments/${root}/replies`);
    expect(harness.shownTexts(7)).toEqual([expect.stringMatching(/^Edited/)]);
    expect(await channel.findSent(reply, new Date())).toEqual(sent);
  });

  it('of the greatest length still has room for its marker', async () => {
    await channel.send({ ...(await harness.reply('a'.repeat(channel.format.maxLength))), key: 'k'.repeat(200) });
    expect(fake.shown(1)).toHaveLength(1);
  });

  it('follows a renamed repository', async () => {
    const reply = await harness.reply('Hello');
    fake.repository.rename('acme/gadgets');
    const sent = await channel.send(reply);
    expect(await channel.findSent(reply, new Date())).toEqual(sent);
    expect(fake.shown(1)).toHaveLength(1);
  });

  it('follows no redirect away from the API', async () => {
    let visits = 0;
    const elsewhere = await startFakeServer((_, response) => void response.end(String(++visits)));
    fake.answerNext({ status: 307, headers: { location: elsewhere.url } });
    const { kind } = await failureOf(channel.send(await harness.reply('Hello'))).finally(() => elsewhere.close());
    expect({ kind, visits }).toEqual({ kind: 'rejected', visits: 0 });
  });

  it('gives up on endless redirects', async () => {
    fake.answerNext(...Array.from({ length: 10 }, () => ({ status: 307, headers: { location: '/again' } })));
    expect((await failureOf(channel.send(await harness.reply('Hello')))).kind).toBe('rejected');
  });

  it('to a malformed address is rejected with no call', async () => {
    const failure = await failureOf(channel.send(harness.part({ repository: '../user', number: 1 }, 'Hello')));
    expect(failure.kind).toBe('rejected');
    expect(fake.calls).toEqual([]);
  });
});

describe('a refused send', () => {
  const wait = (retryAfterMs: number) => ({ kind: 'retry', details: { retryAfterMs, wholeConnection: true } });

  it.each([
    [403, { message: 'You have exceeded a secondary rate limit' }, { 'retry-after': '2' }, wait(2000)],
    [403, { message: 'You have exceeded a secondary rate limit' }, {}, wait(60_000)],
    [403, {}, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' }, wait(1000)],
    [429, undefined, {}, wait(60_000)],
    [422, { message: 'Validation Failed', errors: [{ code: 'abuse' }] }, {}, wait(60_000)],
    [
      403,
      { message: 'Resource not accessible by integration' },
      { 'x-ratelimit-remaining': '9' },
      { kind: 'rejected' },
    ],
    [403, { message: 'Sorry. Your account was suspended.' }, {}, { kind: 'credentials' }],
    [404, { message: 'Not Found' }, {}, { kind: 'rejected' }],
    [410, { message: 'Issues are disabled for this repo' }, {}, { kind: 'rejected' }],
    [422, { errors: [{ message: 'too long' }] }, {}, { kind: 'rejected', message: 'GitHub answered 422: too long' }],
    [502, '<html>', {}, { kind: 'uncertain' }],
    [201, {}, {}, { kind: 'uncertain' }],
  ])('with %i %j %j is %j', async (status, body, headers, expected) => {
    fake.answerNext({ status, body, headers });
    expect(await failureOf(channel.send(await harness.reply('Hello')))).toMatchObject(expected);
    expect(fake.calls).toHaveLength(1);
  });

  it('waits until the hourly budget is reset', async () => {
    const reset = Math.round(Date.now() / 1000) + 3000;
    fake.answerNext({ status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(reset) } });
    const { details } = await failureOf(channel.send(await harness.reply('Hello')));
    expect(details.retryAfterMs).toBeGreaterThanOrEqual(reset * 1000 - Date.now());
    expect(details.retryAfterMs).toBeLessThan(3_001_000);
  });
});

describe('findSent', () => {
  it('reads every page', async () => {
    const reply = await harness.reply('Hello');
    for (let count = 0; count < 250; count++) fake.say({ thread: 1, text: 'noise' });
    const sent = await channel.send(reply);
    expect(await channel.findSent(reply, new Date())).toEqual(sent);
    expect(await channel.findSent({ ...reply, key: 'other' }, new Date())).toBeUndefined();
  });

  it('asks the API for the next page, wherever the link points', async () => {
    const reply = await harness.reply('Hello');
    const elsewhere = await startFakeGitHub();
    const link = `<${String(elsewhere.connection.apiBaseUrl)}/next>; rel="next"`;
    fake.answerNext({ status: 200, body: [{ id: 1, body: 'noise' }], headers: { link } });
    await channel.findSent(reply, new Date()).finally(() => elsewhere.close());
    expect(fake.calls.map(({ url }) => url.searchParams.get('page'))).toEqual(['1', '2']);
    expect(elsewhere.calls).toEqual([]);
  });

  it("allows for GitHub's clock being behind", async () => {
    fake.repository.clockSkewMs = -5 * 60_000;
    const reply = await harness.reply('Hello');
    const sent = await channel.send(reply);
    expect(await channel.findSent(reply, new Date())).toEqual(sent);
  });

  it('counts neither a quoted marker nor one that someone else wrote', async () => {
    const reply = await harness.reply('Hello');
    const marker = `<!-- gatehouse:${reply.key} -->`;
    fake.say({ thread: 1, text: `said:\n> ${marker}`, author: fake.bot });
    fake.say({ thread: 1, text: `Hello\n\n${marker}` });
    expect(await channel.findSent(reply, new Date())).toBeUndefined();
  });

  it('fails on a list that it cannot read', async () => {
    fake.answerNext({ status: 200, body: { message: 'not a list' } });
    expect((await failureOf(channel.findSent(await harness.reply('Hello'), new Date()))).kind).toBe('uncertain');
  });
});

it('blames the set-up when the probe finds no API', async () => {
  fake.answerNext({ status: 404 });
  expect(await failureOf(channel.probe())).toMatchObject({ kind: 'credentials' });
});

it.each([
  [60_000, 80],
  [3_600_000, 500],
])('paces sends so that %i ms hold no more than %i', (windowMs, limit) => {
  const allowed = channel.pace({}).map(({ burst, everyMs }) => burst + windowMs / everyMs);
  expect(Math.min(...allowed)).toBe(limit);
});
