import { expect, it } from '@jest/globals';
import { derivedId, threadIdOf } from './envelope.js';

it('derives the ids that stored threads already have', () => {
  expect(threadIdOf('telegram', '42')).toBe('8e6b1afc-6886-82bb-85a4-494395569965');
});

it('does not let one part of an id run into the next', () => {
  expect(derivedId('a', 'b,c')).not.toBe(derivedId('a,b', 'c'));
});
