import { type Log, messageOf } from '@gatehouse/core';
import { launch, type RunningServer } from './launch.js';
import { freePort } from './ports.js';
import { worksOn } from './process-record.js';
import { pause, stopProcess, watchProcess } from './processes.js';
import { ServerFolder } from './server-folder.js';
import type { Server } from './server.js';

const START_ATTEMPTS = 5;
const WATCH_ADOPTED_EVERY_MS = 500;
const RESTART_DELAY_MS = { first: 100, longest: 10_000 };

/** A port that was taken since we looked, or memory that the workers of a killed Postgres have yet to let go. */
const PASSING_FAULT = /already in use|still in use/i;

/** Keeps one server running, from start() to stop(). */
export class Supervisor {
  private readonly folder: ServerFolder;
  private readonly stopping = new AbortController();
  private running?: RunningServer;
  private restarting?: Promise<void>;

  constructor(
    readonly server: Server,
    dataDir: string,
    private readonly log: Log,
  ) {
    this.folder = new ServerFolder(dataDir, server);
  }

  get pid(): number | undefined {
    return this.running?.state.process.pid;
  }

  /** Gives the server's URL. */
  async start(): Promise<string> {
    const running = (await this.adopt()) ?? (await this.launchOnFreePort());
    this.watch(running);
    return this.server.url(running.state.port, await this.folder.password());
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.restarting;
    if (!this.running) return;
    const { state } = this.running;
    this.running = undefined;
    try {
      this.folder.writeState({ ...state, ready: false });
    } catch (error) {
      // A full disk or a deleted folder is no reason to leave a server running.
      this.log.debug({ server: this.server.name, error: messageOf(error) }, 'Could not record the stop');
    }
    await stopProcess(state.process);
  }

  private async adopt(): Promise<RunningServer | undefined> {
    const state = this.folder.readState();
    if (!state || !worksOn(state.process, this.folder.path)) return undefined;
    if (!state.ready) {
      await stopProcess(state.process);
      return undefined;
    }
    this.log.info({ server: this.server.name }, `Adopted the ${this.server.title} that an earlier run left`);
    return { state, ended: watchProcess(state.process, WATCH_ADOPTED_EVERY_MS, this.stopping.signal) };
  }

  private async launchOnFreePort(): Promise<RunningServer> {
    for (let attempt = 1; ; attempt++) {
      const port = await freePort(this.folder.readState()?.port);
      try {
        return await launch(this.server, this.folder, port, this.stopping.signal);
      } catch (error) {
        if (attempt === START_ATTEMPTS || !PASSING_FAULT.test(messageOf(error))) throw error;
        await pause(attempt * RESTART_DELAY_MS.first);
      }
    }
  }

  private watch(running: RunningServer): void {
    this.running = running;
    const onEnd = () => {
      if (this.stopping.signal.aborted) return;
      this.running = undefined;
      this.restarting = this.restart(running);
    };
    running.ended.then(onEnd, onEnd);
  }

  /** On the same port, since our clients keep the URL. */
  private async restart({ state }: RunningServer): Promise<void> {
    const { signal } = this.stopping;
    const { name, title } = this.server;
    this.log.warn({ server: name }, `${title} ended unexpectedly. Starting it again.`);
    for (let delay = RESTART_DELAY_MS.first; ; delay = Math.min(delay * 2, RESTART_DELAY_MS.longest)) {
      await pause(delay, signal);
      if (signal.aborted) return;
      try {
        this.watch(await launch(this.server, this.folder, state.port, signal));
        this.log.info({ server: name }, `${title} is running again`);
        return;
      } catch (error) {
        if (!signal.aborted) this.log.error({ server: name }, messageOf(error));
      }
    }
  }
}
