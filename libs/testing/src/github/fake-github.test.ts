import { http } from '@gatehouse/http';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { type FakeCall, startFakeServer } from '../fake-server.js';
import { type FakeGitHub, startFakeGitHub } from './index.js';

let fake: FakeGitHub;
beforeEach(async () => {
  fake = await startFakeGitHub();
});
afterEach(() => fake.close());

it.each([
  ['a good comment', 'hi', {}, 201],
  ['a wrong token', 'hi', { authorization: 'Bearer wrong' }, 401],
  ['no user agent', 'hi', { 'user-agent': '' }, 403],
  ['a blank body', ' ', {}, 422],
  ['a body that is too long', 'a'.repeat(65_537), {}, 422],
])('answers %s as GitHub does', async (_, body, headers, status) => {
  fake.say({ thread: 1, text: 'hello' });
  const response = await http({
    method: 'POST',
    url: `${String(fake.connection.apiBaseUrl)}/repos/acme/widgets/issues/1/comments`,
    headers: { authorization: `Bearer ${fake.env.GITHUB_TOKEN}`, 'user-agent': 'test', ...headers },
    body: JSON.stringify({ body }),
  });
  expect(response.status).toBe(status);
  expect(fake.shown(1)).toHaveLength(status === 201 ? 1 : 0);
});

it('posts the request that it shows, with the signature that Octokit makes', async () => {
  const posted: FakeCall[] = [];
  const bot = await startFakeServer((call, response) => {
    response.writeHead(posted.push(call) === 1 ? 503 : 200).end();
  });
  fake.webhookUrl = bot.url;
  const delivery = fake.say({ thread: 1, text: 'Grüße 🙂' });
  const outcomes = [await delivery.accepted(), await delivery.accepted()];
  await bot.close();

  const { headers, body } = delivery.request;
  expect(outcomes).toEqual([false, true]);
  expect(posted).toMatchObject(outcomes.map(() => ({ headers, body: body.toString() })));
});
