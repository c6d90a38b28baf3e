import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, isObject } from '@gatehouse/core';
import { parse, printParseErrorCode, visit } from 'jsonc-parser';
import { type Fault, keyOf } from './faults.js';

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_DEPTH = 32;
const LENIENT = { allowTrailingComma: true };

export function readText(path: string): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
}

/** A text file of the bot's folder. Gives nothing once its fault is in `faults`. */
export function readTextFile(folder: string, file: string, faults: Fault[]): string | undefined {
  const refuse = (problem: string, fix: string) => void faults.push({ file, problem, fix });
  const path = join(folder, file);
  const notUtf8 = () => refuse('This file is not UTF-8 text.', 'Save it as UTF-8.');
  try {
    if (statSync(path).size > MAX_FILE_BYTES) return refuse('This file is larger than 1 MiB.', 'Shorten it.');
    const text = readText(path);
    return text.includes('\0') ? notUtf8() : text;
  } catch (error) {
    if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') return notUtf8();
    return refuse(`This file cannot be read (${codeOf(error)}).`, 'Make it a file that this user may read.');
  }
}

/** Repeated keys, and the first syntax error: those after it only follow from it. */
function syntaxFaults(file: string, text: string): Fault[] {
  const faults: Fault[] = [];
  const open: Set<string>[] = [];
  const stop = (problem: string, fix: string) => {
    faults.push({ file, problem, fix });
    throw faults;
  };
  const enter = () => {
    if (open.push(new Set()) > MAX_DEPTH) stop(`This nests deeper than ${MAX_DEPTH} levels.`, 'Flatten it.');
  };
  const leave = () => void open.pop();
  try {
    visit(
      text,
      {
        onObjectBegin: enter,
        onArrayBegin: enter,
        onObjectEnd: leave,
        onArrayEnd: leave,
        onObjectProperty(name, _offset, _length, line, _column, path) {
          const key = keyOf([...path(), name]);
          if (open.at(-1)?.has(name))
            faults.push({ file, key, problem: `Line ${line + 1} repeats this key.`, fix: 'Keep one.' });
          open.at(-1)?.add(name);
        },
        onError(code, _offset, _length, line, column) {
          const cause = printParseErrorCode(code)
            .replace(/\B[A-Z]/g, ' $&')
            .toLowerCase();
          stop(
            `This is not JSON at line ${line + 1}, column ${column + 1}: ${cause}.`,
            'Check the commas and the straight double quotes there.',
          );
        },
      },
      LENIENT,
    );
  } catch (error) {
    if (error !== faults) throw error;
  }
  return faults;
}

/** Reads JSON that may have comments and trailing commas. Gives nothing once its faults are in `faults`. */
export function readJsonFile(folder: string, file: string, faults: Fault[]): Record<string, unknown> | undefined {
  const text = readTextFile(folder, file, faults);
  if (text === undefined) return undefined;
  const found = syntaxFaults(file, text);
  faults.push(...found);
  if (found.length > 0) return undefined;
  const value: unknown = parse(text, [], LENIENT);
  if (isObject(value)) return value;
  return void faults.push({ file, problem: 'This file does not hold a JSON object.', fix: 'Put its keys inside { }.' });
}
