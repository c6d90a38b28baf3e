import { expect, it } from '@jest/globals';
import { withKey } from './json-text.js';

it.each([
  ['{\n  "a": 1, // one\n  // two\n  "x": 2,\n  "b": 3\n}', '{\n  "a": 1, // one\n  // two\n  "b": 3\n}'],
  ['{\r\n  "a": 1, // one, two\r\n  "x": 2\r\n}', '{\r\n  "a": 1 // one, two\r\n}'],
  ['{\n  "x": 2, // two\n  "b": 3\n}', '{\n   // two\n  "b": 3\n}'],
  ['{"a": 1,"x": 2}', '{"a": 1}'],
  ['{"a": 1}', '{"a": 1}'],
])('removes a key and no comment from %j', (before, after) => {
  expect(withKey(before, ['x'], undefined)).toBe(after);
});

it('adds a key in the indent and line ends of the file, and leaves each comment by its key', () => {
  expect(withKey('\uFEFF{\r\n\t"a": 1,\r\n\t"b": 2 // two\r\n}\r\n', ['x'], { y: 1 })).toBe(
    '\uFEFF{\r\n\t"a": 1,\r\n\t"x": {\r\n\t\t"y": 1\r\n\t},\r\n\t"b": 2 // two\r\n}\r\n',
  );
});
