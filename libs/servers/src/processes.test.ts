import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it } from '@jest/globals';
import { identify, isAlive, stopProcess } from './processes.js';

it('counts a process as ended although its parent never reaps it', async () => {
  const parent = spawn('/bin/sh', ['-c', 'sleep 600 & echo $!; exec sleep 600']);
  try {
    const [output] = await once(parent.stdout, 'data');
    const child = identify(Number(String(output)))!;
    expect(isAlive(child)).toBe(true);

    process.kill(child.pid, 'SIGKILL');
    await stopProcess(child);

    expect(isAlive(child)).toBe(false);
  } finally {
    parent.kill('SIGKILL');
  }
});
