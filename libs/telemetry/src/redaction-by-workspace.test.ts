import { expect, it } from '@jest/globals';
import { redact, redactAll, rememberSecret } from './redaction.js';

it("removes a workspace's secret from its own text and the log, and from no other workspace's", () => {
  rememberSecret('of-the-folder');
  rememberSecret('approved', 'acme');

  expect(redact('approved of-the-folder', 'acme')).toBe('[secret] [secret]');
  expect(redact('approved of-the-folder', 'other')).toBe('approved [secret]');
  expect(redact('approved')).toBe('approved');
  expect(redactAll('approved')).toBe('[secret]');
});
