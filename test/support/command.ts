import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { until } from '@gatehouse/testing';
import { atEnd } from './clean-up.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export type Env = Record<string, string | undefined>;

// A developer's own servers and keys stay out of the tests.
const INHERITED = ['PATH', 'HOME', 'TMPDIR', 'XDG_CACHE_HOME', 'GATEHOUSE_CACHE_DIR'];

/** The built `gatehouse` command, as a process of its own. */
export class Command {
  stdout = '';
  stderr = '';
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;

  constructor(args: (string | number)[], env: Env = {}, cwd = ROOT) {
    const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
    this.child = spawn(process.execPath, [`${ROOT}dist/bin/gatehouse.js`, ...args.map(String)], {
      cwd,
      env: { ...inherited, ...env },
    });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin.on('error', () => undefined);
    this.exited = once(this.child, 'close').then(([code]) => code);
    atEnd(() => this.stop());
  }

  get output() {
    return this.stdout + this.stderr;
  }

  /** Waits for the process to print this, and fails with its output if it ends first. */
  prints(pattern: RegExp): Promise<RegExpExecArray> {
    return until(() => {
      const match = pattern.exec(this.output);
      if (!match && this.child.stdout.closed && this.child.stderr.closed)
        throw new Error(`It ended without printing ${pattern}:\n${this.output}`);
      return match;
    });
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.child.kill('SIGCONT');
    this.child.kill(signal);
    return this.exited;
  }
}

/** Runs a command to its end. */
export async function gatehouse(
  args: (string | number)[],
  { env, input = '', cwd }: { env?: Env; input?: string; cwd?: string } = {},
) {
  const command = new Command(args, env, cwd);
  command.child.stdin.end(input);
  const code = await command.exited;
  return { code, stdout: command.stdout, stderr: command.stderr, output: command.output };
}
