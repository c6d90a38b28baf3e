import { expect, it } from '@jest/globals';
import { backoffMs } from './time.js';

it('doubles a backoff up to its cap, with jitter of at most a fifth', () => {
  [500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000].forEach((longest, index) => {
    const waits = Array.from({ length: 200 }, () => backoffMs(index + 1, 500, 30_000));
    expect(Math.max(...waits)).toBeLessThanOrEqual(longest);
    expect(Math.min(...waits)).toBeGreaterThanOrEqual(longest * 0.8);
    expect(new Set(waits).size).toBeGreaterThan(1);
  });
});
