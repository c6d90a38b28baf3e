import { writeFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { botFolder } from '../../../test/support/bot-folder.js';
import { readJsonFile } from './json-file.js';

it.each([
  ['in a Windows code page', Buffer.from('{"name": "Zoë"}', 'latin1'), 'not UTF-8'],
  ['in UTF-16', Buffer.from('\uFEFF{}', 'utf16le'), 'not UTF-8'],
  ['in UTF-16 with no mark', Buffer.from('{}', 'utf16le'), 'not UTF-8'],
  ['that nests without end', '['.repeat(100_000), 'nests deeper'],
  ['that is huge', ' '.repeat(2 ** 20 + 1), 'larger than'],
])('names the cause for a file %s', (_, content, cause) => {
  const folder = botFolder();
  const faults = [];
  writeFileSync(`${folder}/a.json`, content);

  expect(readJsonFile(folder, 'a.json', faults)).toBeUndefined();
  expect(faults).toMatchObject([{ file: 'a.json', problem: expect.stringContaining(cause) }]);
});
