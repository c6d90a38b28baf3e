import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { codeOf } from '@gatehouse/core';
import { HOST } from './server.js';

export async function freePort(preferred?: number): Promise<number> {
  let port = preferred ?? randomPort();
  while (!(await isFree(port))) port = randomPort();
  return port;
}

/** Below the range that outgoing connections draw from, so that none takes the port while its server restarts. */
function randomPort(): number {
  return randomInt(20_000, 30_000);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer((socket) => socket.destroy());
    probe.once('error', (error) => (codeOf(error) === 'EADDRINUSE' ? resolve(false) : reject(error)));
    probe.listen({ host: HOST, port, exclusive: true }, () => probe.close(() => resolve(true)));
  });
}
