import { expect, it } from '@jest/globals';
import { isOnHosts } from './hosts.js';

it.each([
  ['https://files.example.com/a', true],
  ['https://a.b.CDN.example/a', true],
  ['http://127.0.0.1:81/file', true],
  ['http://127.0.0.1:82/file', false],
  ['http://files.example.com/a', false],
  ['https://files.example.com:8443/a', false],
  ['https://other.files.example.com/a', false],
  ['https://notcdn.example/a', false],
  ['https://a.cdn.example.test/a', false],
  ['https://files.example.com@other.test/a', false],
  ['blob:http://127.0.0.1:81/a', false],
  ['no url', false],
])("takes %s for the platform's own: %s", (url, expected) => {
  expect(isOnHosts(url, ['files.example.com', '*.cdn.example'], 'http://127.0.0.1:81/api')).toBe(expected);
});
