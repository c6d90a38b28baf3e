import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { asText, logsOf } from './lines.js';
import { LogFile, LogFileReader } from './log-file.js';

let root: string;
let path: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'gatehouse-test-'));
  path = join(root, 'logs/a.log');
});
afterEach(() => rmSync(root, { recursive: true }));

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index}`);

it('keeps a private file and two older ones, also with two writers', () => {
  const writers = [new LogFile(path, 14), new LogFile(path, 14)];
  numbered(9).forEach((line, index) => writers[index % 2]!.write(`${line}\n`));

  const files = [`${path}.2`, `${path}.1`, path];
  expect(readdirSync(join(root, 'logs'))).toHaveLength(3);
  expect(files.map((file) => readFileSync(file, 'utf8'))).toEqual(['line 4\nline 5\n', 'line 6\nline 7\n', 'line 8\n']);
  expect([join(root, 'logs'), ...files].map((file) => statSync(file).mode & 0o077)).toEqual([0, 0, 0, 0]);
  expect(new LogFileReader(path).recent(2)).toEqual(['line 7', 'line 8']);
  expect(new LogFileReader(path).recent(0)).toEqual([]);
});

it('is read once and in order, from before it exists and as it moves', () => {
  const [writer, reader] = [new LogFile(path, 20), new LogFileReader(path)];
  const read = reader.recent(10);
  numbered(10).forEach((line, index) => {
    writer.write(`${line}\n`);
    if (index % 2 === 1) read.push(...reader.newLines());
  });
  expect(read).toEqual(numbered(10));
});

it('is made anew when it has been deleted', () => {
  const writer = new LogFile(path);
  writer.write('one\n');
  rmSync(join(root, 'logs'), { recursive: true });
  writer.write('two\n');
  expect(readFileSync(path, 'utf8')).toBe('two\n');
});

it('gives no line before its end, even in the middle of a character', () => {
  const reader = new LogFileReader((path = join(root, 'a.log')));
  const bytes = Buffer.from('🙂\n');
  appendFileSync(path, bytes.subarray(0, 2));
  expect(reader.newLines()).toEqual([]);
  appendFileSync(path, bytes.subarray(2));
  expect(reader.newLines()).toEqual(['🙂']);
});

it("lets a stranger's words choose no log, and steer no terminal", () => {
  const record = { time: 't', level: 'info', name: '\u009b2J', msg: 'a,"log":"gateway-other"\n\u001b[2J' };
  expect(logsOf(JSON.stringify(record))).toEqual(['gatehouse']);
  expect(asText(record).trimEnd()).not.toMatch(/\p{Cc}/u);
});
