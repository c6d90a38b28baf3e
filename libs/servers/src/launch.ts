import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { SetupError } from '@gatehouse/core';
import { spawnCommand, tailOf } from './commands.js';
import { installationsOf } from './installations.js';
import { recordOf } from './process-record.js';
import { identify, pause, stopProcess } from './processes.js';
import type { ServerFolder, ServerState } from './server-folder.js';
import type { Command, Server } from './server.js';

/** Long enough for recovery after a crash on a slow disk. */
const START_TIMEOUT_MS = 120_000;

export interface RunningServer {
  state: ServerState;
  ended: Promise<unknown>;
}

/** Starts one process and waits until it is ready. On failure, nothing is left running. */
export async function launch(
  server: Server,
  folder: ServerFolder,
  port: number,
  signal: AbortSignal,
): Promise<RunningServer> {
  const command = await server.prepare({
    installations: installationsOf(server),
    folder: folder.path,
    port,
    password: await folder.password(),
    formerPid: folder.readState()?.process.pid,
  });
  const output = folder.openNewLog();
  // Its own process group keeps a terminal's Ctrl-C from it, so that the owner can drain first.
  const child = spawnCommand(heldBack(command), { output, detached: true });
  closeSync(output);
  await once(child, 'spawn');
  const ended = once(child, 'exit');
  const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
  const failure = (what: string) =>
    new SetupError(`${server.title} ${what}. The end of ${folder.logFile}:\n${tailOf(folder.readLog())}`);

  const id = identify(child.pid ?? 0);
  if (!id) throw failure('did not start');
  const state = { port, process: recordOf(id, folder.path), ready: false };
  try {
    folder.writeState(state);
    child.stdin?.on('error', () => undefined).end('\n');
    const deadline = performance.now() + START_TIMEOUT_MS;
    while (!folder.readLog().includes(server.readyLine)) {
      signal.throwIfAborted();
      if (hasEnded()) throw failure('did not start');
      if (performance.now() > deadline) throw failure(`was not ready after ${START_TIMEOUT_MS / 1000} seconds`);
      await pause(10);
    }
    state.ready = true;
    folder.writeState(state);
    return { state, ended };
  } catch (error) {
    await stopProcess(id);
    throw error;
  }
}

/** Waits for a line on its input before it becomes the server, so no server runs whose pid we have not written down. */
function heldBack(command: Command): Command {
  const script = 'read -r line && exec "$0" "$@" </dev/null';
  return { ...command, file: '/bin/sh', args: ['-c', script, command.file, ...command.args] };
}
