import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { dataEvents, openEventStream, samplePdf, startFakeTelegram, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { atEnd, closedAtEnd, openTo, startBot, tell, textsIn } from './support/index.js';

const MEGABYTE = 1024 ** 2;
const FILES = 20;
const pdf = samplePdf(20 * MEGABYTE);

const ANSWERS = {
  openai: [{ choices: [{ delta: { content: 'read' }, finish_reason: 'stop' }] }, '[DONE]'],
  google: [{ candidates: [{ content: { parts: [{ text: 'read' }] }, finishReason: 'STOP' }] }],
};

/** Counts each request's bytes and keeps none. It answers those with a file only once all are in, so all are open at once. */
async function startCountingModel(events: unknown[]) {
  const waiting: ServerResponse[] = [];
  const answer = (response: ServerResponse) => openEventStream(response).end(dataEvents(...events));
  const server = createServer((request, response) => {
    let bytes = 0;
    request.on('data', (chunk) => (bytes += chunk.length));
    request.on('end', () => {
      if (bytes < (pdf.bytes.length * 4) / 3) answer(response);
      else if (waiting.push(response) === FILES) waiting.forEach(answer);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, whole: () => waiting.length };
}

async function megabytesOf(pid: number | undefined) {
  return Number((await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)])).stdout) / 1024;
}

it.each(['openai', 'google'] as const)(
  'takes twenty 20 MB files at once to %s with every service in one process, and neither it nor NATS grows by 150 MB',
  async (provider) => {
    const telegram = await closedAtEnd(startFakeTelegram());
    const model = await startCountingModel(ANSWERS[provider]);
    const { deployment, bot } = await startBot(
      {
        'agent.json': { name: 'tester', model: { provider, name: 'any', baseUrl: model.url } },
        'gateways/tg.json': openTo(telegram),
      },
      telegram.env,
    );
    await tell(telegram, { thread: 0, text: 'warm up' });
    await deployment.settled();

    const pids = { gatehouse: bot.child.pid, nats: deployment.servers.pids().nats };
    const before = { gatehouse: await megabytesOf(pids.gatehouse), nats: await megabytesOf(pids.nats) };
    const growth = { gatehouse: 0, nats: 0 };
    const threads = Array.from({ length: FILES }, (_, index) => index + 1);
    for (const thread of threads) telegram.say({ thread, text: '', file: pdf });
    await until(async () => {
      for (const name of ['gatehouse', 'nats'] as const)
        growth[name] = Math.max(growth[name], (await megabytesOf(pids[name])) - before[name]);
      return threads.every((thread) => textsIn(telegram, thread).length > 0);
    }, 280_000);

    expect(model.whole()).toBe(FILES);
    expect(growth.gatehouse).toBeLessThan(150);
    expect(growth.nats).toBeLessThan(150);
  },
  300_000,
);
