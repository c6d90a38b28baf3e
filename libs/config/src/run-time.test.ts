import { expect, it } from '@jest/globals';
import { runTimeConnection } from './run-time.js';

const credentials = { botToken: 'xoxb-1', appToken: 'xapp-1' };
const made = (name: string, settings = {}) => runTimeConnection({ name, type: 'slack', settings }, credentials);

it("shares its links with no other connection, and takes only the platform's own word on an email address", async () => {
  const [one, other, selfHosted] = [
    await made('one'),
    await made('other'),
    await made('one', { apiBaseUrl: 'https://example.com/api' }),
  ];

  expect(new Set(['slack', 'slack@example.com', one.realm, other.realm, selfHosted.realm]).size).toBe(5);
  expect((await made('one')).realm).toBe(one.realm);
  expect([one.linksByEmail, selfHosted.linksByEmail]).toEqual([true, false]);
});
