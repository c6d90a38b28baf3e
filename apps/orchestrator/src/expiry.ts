import { Desk } from '@gatehouse/approvals';
import { keepSweeping } from '@gatehouse/coordination';
import { repeat } from '@gatehouse/core';
import { prune } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';

const PRUNE_EVERY_MS = 60_000;

/** One sweep closes every request that has run out, so that none needs a timer. */
@Injectable()
export class Expiry implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly desk: Desk,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const sweep = async () => {
      const overdue = await this.desk.store.approvals.overdue();
      await this.desk.close(overdue, 'expired');
      return overdue.at(-1)?.id;
    };
    void keepSweeping(sweep, this.stopping.signal, this.log);
    // What a failed round leaves, the next one finds.
    const pruneAll = async () => {
      while (await prune(this.desk.store.database).catch(() => false));
    };
    void repeat(PRUNE_EVERY_MS, pruneAll, this.stopping.signal);
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }
}
