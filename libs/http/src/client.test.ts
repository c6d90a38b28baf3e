import type { ServerResponse } from 'node:http';
import { inspect } from 'node:util';
import type { HttpRequest } from '@gatehouse/core';
import { failureOf, type FakeCall, type FakeServer, startFakeServer, until } from '@gatehouse/testing';
import { afterEach, describe, expect, it } from '@jest/globals';
import { http } from './index.js';

const PATH = '/bot123:path-secret/send?key=query-secret';
const servers: FakeServer[] = [];

afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

async function serve(answer: (response: ServerResponse) => unknown) {
  const calls: FakeCall[] = [];
  const responses: ServerResponse[] = [];
  const server = await startFakeServer((call, response) => {
    calls.push(call);
    responses.push(response);
    answer(response);
  });
  servers.push(server);
  const post = (request?: Partial<HttpRequest>) => http({ method: 'POST', url: server.url + PATH, ...request });
  return { calls, responses, post };
}

async function discreetFailureOf(call: Promise<unknown>) {
  const failure = await failureOf(call);
  expect(failure.message).toMatch(/^127\.0\.0\.1:\d+ /);
  expect(inspect(failure, { depth: null })).not.toMatch(/path-secret|query-secret/);
  return failure;
}

describe('an answered request', () => {
  it('carries the method, path, query, headers and body', async () => {
    const { calls, post } = await serve((response) => response.end());
    await post({ method: 'PATCH', headers: { authorization: 'Bearer x' }, body: 'Grüße' });
    expect(calls).toMatchObject([{ method: 'PATCH', headers: { authorization: 'Bearer x' }, body: 'Grüße' }]);
    expect(calls[0]?.url.href.endsWith(PATH)).toBe(true);
  });

  it.each([200, 302, 429, 500])('resolves for status %i, with no redirect and no retry', async (status) => {
    const { calls, post } = await serve((response) => response.writeHead(status, { location: '/next' }).end('body'));
    expect(await post()).toMatchObject({ status, headers: { location: '/next' }, text: 'body' });
    expect(calls).toHaveLength(1);
  });

  it('joins a character that is split between chunks', async () => {
    const bytes = Buffer.from('🙂');
    const { post } = await serve((response) =>
      response.write(bytes.subarray(0, 2), () => response.end(bytes.subarray(2))),
    );
    expect((await post()).text).toBe('🙂');
  });

  it('is not held up by another that waits on the same host', async () => {
    const { responses, post } = await serve((response) => responses.length > 1 && response.end('second'));
    const waiting = post({ timeoutMs: 100_000 });
    await until(() => responses.length);
    expect((await post()).text).toBe('second');
    responses[0]?.end('first');
    expect((await waiting).text).toBe('first');
  });
});

describe('a failed request, whose error names the host and never the path', () => {
  it('may be retried when the server cannot be reached', async () => {
    const server = await startFakeServer(() => {});
    await server.close();
    expect((await discreetFailureOf(http({ method: 'POST', url: server.url + PATH }))).kind).toBe('retry');
  });

  it('is uncertain when the connection is cut before the answer', async () => {
    const { calls, post } = await serve((response) => response.destroy());
    expect((await discreetFailureOf(post())).kind).toBe('uncertain');
    expect(calls).toHaveLength(1);
  });

  it('is uncertain when the connection is cut within the answer', async () => {
    const { post } = await serve((response) => response.write('half', () => response.destroy()));
    expect((await discreetFailureOf(post())).kind).toBe('uncertain');
  });

  it.each([
    ['is silent', () => {}],
    ['never ends its answer', (response: ServerResponse) => response.write('half')],
  ])('is uncertain, and hangs up, when the server %s', async (_, answer) => {
    const { responses, post } = await serve((response) => (responses.length > 1 ? answer(response) : response.end()));
    // With a connection open already, the time limit cannot fall before the request leaves.
    await post();
    await new Promise(setImmediate);
    const failure = await discreetFailureOf(post({ timeoutMs: 1000 }));
    expect(failure).toMatchObject({ kind: 'uncertain', details: { timedOut: true } });
    await until(() => responses[1]?.closed);
  });
});

describe('an aborted request', () => {
  const reason = new Error('The lease was lost');

  it("ends with the signal's reason, and hangs up", async () => {
    const { responses, post } = await serve(() => {});
    const lease = new AbortController();
    const call = post({ signal: lease.signal, timeoutMs: 100_000 });
    await until(() => responses.length);
    lease.abort(reason);
    await expect(call).rejects.toBe(reason);
    await until(() => responses[0]?.closed);
  });

  it('never leaves when it was aborted before its connection opened', async () => {
    const { calls, post } = await serve((response) => response.end());
    await expect(post({ signal: AbortSignal.abort(reason) })).rejects.toBe(reason);

    const lease = new AbortController();
    const call = post({ signal: lease.signal });
    lease.abort(reason);
    await expect(call).rejects.toBe(reason);

    await post({ body: 'the only one' });
    expect(calls).toMatchObject([{ body: 'the only one' }]);
  });
});
