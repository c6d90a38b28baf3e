import { once } from 'node:events';
import { createServer } from 'node:net';
import { codeOf, messageOf, SetupError } from '@gatehouse/core';

export interface Address {
  host: string;
  port: number;
  /** Absent to serve no metrics. */
  metricsPort?: number;
}

export function portFault(error: unknown, { host, port }: Address, flag = '--port'): SetupError {
  return new SetupError(
    codeOf(error) === 'EADDRINUSE'
      ? `Port ${port} is taken. Stop what uses it, or choose another with ${flag}.`
      : `Cannot serve on ${host}, port ${port}: ${messageOf(error)}. Choose another --host or ${flag}.`,
  );
}

/** Fails before anything slow has been started. */
export async function requireFreePort(address: Address): Promise<void> {
  const server = createServer().listen(address);
  await once(server, 'listening').catch((error: unknown) => {
    throw portFault(error, address);
  });
  await once(server.close(), 'close');
}
