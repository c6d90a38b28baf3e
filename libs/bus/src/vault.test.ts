import { expect, it } from '@jest/globals';
import { closedAtEnd, silentLog, startServer } from '../../../test/support/index.js';
import { Bus } from './bus.js';
import { Vault } from './vault.js';

it('reseals an entry that is replaced while it is being resealed', async () => {
  const bus = await closedAtEnd(Bus.connect(await startServer('nats'), silentLog));
  const vaultWith = (...keys: string[]) => new Vault(bus.manager.jetstream(), () => keys.map((key) => key.repeat(32)));
  await vaultWith('a').put('chat', { token: 'kept' });

  const results = await Promise.all([1, 2, 3].map(() => vaultWith('b', 'a').reseal()));

  expect(results).toEqual(Array(3).fill({ resealed: 1, damaged: [] }));
  expect(await vaultWith('b').get('chat')).toEqual({ token: 'kept' });
});
