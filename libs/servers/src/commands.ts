import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { basename } from 'node:path';
import { SetupError } from '@gatehouse/core';
import type { Command } from './server.js';

export function spawnCommand(command: Command, options: { output: 'pipe' | number; detached: boolean }): ChildProcess {
  const { output, detached } = options;
  const folders = command.openFolder ? [openSync(command.openFolder, 'r')] : [];
  try {
    return spawn(command.file, command.args, {
      ...command.user,
      cwd: command.cwd ?? '/',
      env: command.env,
      stdio: ['pipe', output, output, ...folders],
      detached,
    });
  } finally {
    for (const folder of folders) closeSync(folder);
  }
}

/** Runs a command to its end and gives what it printed. */
export async function run(command: Command): Promise<string> {
  const child = spawnCommand(command, { output: 'pipe', detached: false });
  child.stdin?.destroy();
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => (output += text));
  }
  await once(child, 'close');
  if (child.exitCode !== 0) throw new SetupError(`${basename(command.file)} failed:\n${tailOf(output)}`);
  return output;
}

export async function versionOf(command: Omit<Command, 'args'>): Promise<{ major: number; minor: number }> {
  const output = await run({ ...command, args: ['--version'] });
  const [, major, minor = 0] = /[ v=](\d+)(?:\.(\d+))?/.exec(output) ?? [];
  return { major: Number(major), minor: Number(minor) };
}

export function tailOf(output: string): string {
  return output.trimEnd().split('\n').slice(-15).join('\n');
}
