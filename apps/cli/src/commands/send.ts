import { text as readAll } from 'node:stream/consumers';
import { partsOf } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import { awaitDelivery, STILL_ON_ITS_WAY } from '../hosting/await-delivery.js';
import { type AdminOptions, operate } from '../hosting/operator.js';

const WAIT_MS = 30_000;

export async function send(
  address: string,
  given: string,
  folder: string,
  options: AdminOptions & { key?: string },
): Promise<void> {
  if (address !== 'owner' && !address.includes(':'))
    throw new SetupError('Write the address as "owner", or as <connection>:<chat>.');
  const [connection, chat] = partsOf(address);
  const to = address === 'owner' ? address : { connection, chat };
  const text = given === '-' ? await readAll(process.stdin) : given;

  await using operator = await operate(folder, options);
  const message = await operator.call('POST /workspaces/:workspace/messages', {
    body: { to, text, idempotencyKey: options.key },
  });
  const sent = await awaitDelivery(operator.store, message.conversation, message.id, WAIT_MS);
  operator.print({ ...message, sent }, sent ? 'Sent.' : STILL_ON_ITS_WAY);
}
