import { keepSweeping } from '@gatehouse/coordination';
import { type Envelope, messageOf, repeat, workspaceOf } from '@gatehouse/core';
import { prune, Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Workspaces } from '@gatehouse/workspaces';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Admission } from './admission.js';

const PRUNE_EVERY_MS = 60_000;
const DIGEST_EVERY_MS = 5000;
const READMIT_EVERY_MS = 5000;

/** The orchestrator's work that time brings about, and no event. */
@Injectable()
export class Upkeep implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly workspaces: Workspaces,
    private readonly admission: Admission,
    private readonly store: Store,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    // What a failed round leaves, the next one finds.
    const every = (ms: number, round: () => Promise<void>) =>
      void repeat(ms, () => round().catch(() => undefined), signal);
    void keepSweeping(() => this.expireRequests(), signal, this.log);
    every(READMIT_EVERY_MS, () => this.readmit());
    every(DIGEST_EVERY_MS, () => this.digest());
    every(PRUNE_EVERY_MS, async () => {
      while (await prune(this.store.database));
    });
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  /** One sweep closes every request that has run out, so that none needs a timer. */
  private async expireRequests(): Promise<string | undefined> {
    const overdue = await this.store.approvals.overdue();
    for (const [id, requests] of Map.groupBy(overdue, ({ connection }) => workspaceOf(connection))) {
      const { desk } = (await this.workspaces.get(id)) ?? this.workspaces.folder;
      await desk.close(requests, 'expired');
    }
    return overdue.at(-1)?.id;
  }

  private async digest(): Promise<void> {
    const { digest } = this.store;
    try {
      await digest.noteBacklog();
      while (!this.stopping.signal.aborted && (await digest.advance()));
    } catch (error) {
      if (!this.stopping.signal.aborted)
        this.log.warnSparingly({ error: messageOf(error) }, 'Search and charts could not be brought up to date');
    }
  }

  private async readmit(): Promise<void> {
    const { messages } = this.store;
    const known = (await messages.awaitedConnections()).filter((name) => this.workspaces.connections.get(name));
    if (known.length > 0)
      await messages.takeBack(known, (lines) =>
        this.admission.admit(lines.map((line) => JSON.parse(line) as Envelope)),
      );
  }
}
