import { expect, it } from '@jest/globals';
import { Batcher } from './batcher.js';

it('puts what comes during a flush in the next batch, in order, and gives each item its own result', async () => {
  const batches: number[][] = [];
  const [entered, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const batcher = new Batcher(
    async (items: number[]) => {
      batches.push(items);
      entered.resolve();
      await released.promise;
      return items.map((item) => item * 10);
    },
    { limit: 100 },
  );

  const first = [batcher.add(1), batcher.add(2)];
  await entered.promise;
  const second = [batcher.add(3), batcher.add(4)];
  released.resolve();

  expect(await Promise.all([...first, ...second])).toEqual([10, 20, 30, 40]);
  expect(batches).toEqual([
    [1, 2],
    [3, 4],
  ]);
});

it('keeps a batch under its weight, and lets a heavier item go alone', async () => {
  const batches: number[][] = [];
  const batcher = new Batcher(async (items: number[]) => void batches.push(items), { limit: 5, weigh: (item) => item });
  await Promise.all([2, 3, 1, 9, 4].map((item) => batcher.add(item)));
  expect(batches).toEqual([[2, 3], [1], [9], [4]]);
});

it.each([
  [true, ['fulfilled', 'rejected', 'fulfilled']],
  [false, ['rejected', 'rejected', 'rejected']],
])('fails only the bad item when the error blames one (%s), and goes on', async (blamed, statuses) => {
  const flush = async (items: string[]) => {
    if (items.includes('bad')) throw new Error('refused');
    return items;
  };
  const batcher = new Batcher(flush, { limit: 10, blamesItem: () => blamed });
  const results = await Promise.allSettled(['a', 'bad', 'b'].map((item) => batcher.add(item)));

  expect(results.map(({ status }) => status)).toEqual(statuses);
  expect(await batcher.add('later')).toBe('later');
});
