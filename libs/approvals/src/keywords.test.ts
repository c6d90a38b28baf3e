import { expect, it } from '@jest/globals';
import { CODE, codeOf } from './codes.js';
import { choiceInText } from './keywords.js';

it.each([
  ['approve', { decision: 'approve' }],
  [' /Approve! ', { decision: 'approve' }],
  ['approve_always k7m', { decision: 'approve_always', code: 'K7M' }],
  ['approve session', { decision: 'approve_session' }],
  ['reject K7M: too much', { decision: 'reject', code: 'K7M', reason: 'too much' }],
  ['edit K7M ```json\n{"a": 1}\n```', { decision: 'edit', code: 'K7M', editedData: { a: 1 } }],
  ['edit {"a": 1}', { decision: 'edit', editedData: { a: 1 } }],
])('reads %j as a decision', (text, choice) => {
  expect(choiceInText(text)).toEqual(choice);
});

it.each([
  'approved',
  'approve it',
  'approve K7M only if it is cheap',
  'do not approve',
  'cancel my order',
  'edit my essay',
  'approve?',
])('leaves %j to the agent', (text) => expect(choiceInText(text)).toBeUndefined());

it('gives every request a code of its own', () => {
  const codes = Array.from({ length: 150_000 }, (_, number) => codeOf(number));
  expect(new Set(codes).size).toBe(codes.length);
  expect(codes.filter((code) => !CODE.test(code))).toEqual([]);
  expect(codes[4607]).toHaveLength(3);
});
