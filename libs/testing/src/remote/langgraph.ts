import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type FakeServer, sendJson, startFakeServer } from '../fake-server.js';
import { type Heard, REMOTE_TOKEN, type Script } from './script.js';

/** LangGraph's dev server has global state and workers that never end, so it gets a process. Its graph asks the script. */
export async function serveLangGraph(script: Script): Promise<FakeServer> {
  const control = await startFakeServer(async ({ url, body }, response) => {
    if (url.pathname === '/moves') return sendJson(response, 200, script.movesFor(JSON.parse(body) as Heard));
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    await script.work(JSON.parse(body) as string, gone.signal).catch(() => undefined);
    sendJson(response, 200, {});
  });
  const cwd = mkdtempSync(join(tmpdir(), 'gatehouse-langgraph-'));
  const child = fork(new URL('langgraph-server.js', import.meta.url), {
    cwd,
    execArgv: [],
    env: { SCRIPT_URL: control.url, TOKEN: REMOTE_TOKEN },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  const [host] = await Promise.race([once(child, 'message'), exited]);
  if (typeof host !== 'string') throw new Error("LangGraph's server did not start");
  return {
    url: `http://${host}`,
    async close() {
      child.kill('SIGKILL');
      await Promise.all([exited, control.close()]);
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
