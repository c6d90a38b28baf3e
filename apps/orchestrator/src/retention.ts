import { messageOf, repeat } from '@gatehouse/core';
import { Files } from '@gatehouse/files';
import { Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Workspaces } from '@gatehouse/workspaces';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';

const LONGEST_PAUSE_MS = 3600_000;

/** Deletes what `retention` no longer keeps, in every workspace. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly workspaces: Workspaces,
    private readonly store: Store,
    private readonly files: Files,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const { messages, audit } = this.workspaces.folder.bot.agent.retention ?? {};
    const { retention } = this.store;
    if (messages)
      this.keepExpiring(
        messages,
        () => retention.expireMessages(messages, (of) => this.files.removeAllOf(of)),
        () => retention.expireRemains(messages),
      );
    if (audit) this.keepExpiring(audit, () => retention.expireAudit(audit));
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  private keepExpiring(keepMs: number, ...batches: (() => Promise<boolean>)[]): void {
    const { signal } = this.stopping;
    const round = async () => {
      try {
        for (const batch of batches) while (!signal.aborted && (await batch()));
      } catch (error) {
        if (!signal.aborted)
          this.log.warn({ error: messageOf(error) }, 'Old rows were not deleted; the next round will');
      }
    };
    void round().then(() => repeat(Math.min(LONGEST_PAUSE_MS, keepMs / 4), round, signal));
  }
}
