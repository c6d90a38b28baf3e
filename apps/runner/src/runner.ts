import { Bus } from '@gatehouse/bus';
import { Coordination, keepSweeping, ThreadWorker } from '@gatehouse/coordination';
import { type Agent, messageOf, settlesWithin, type Toolbox } from '@gatehouse/core';
import { TurnFiles } from '@gatehouse/files';
import { type ClaimedTurn, Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Workspaces } from '@gatehouse/workspaces';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { ActiveTurns } from './active-turns.js';
import { AGENT, TOOLBOX } from './runner-tools.js';
import { TurnRun } from './turn-run.js';
import { WorkspaceAgents } from './workspace-agents.js';

const DRAIN_MS = 10_000;
const HAND_OVER_MS = 3000;

@Injectable()
export class Runner implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly active: ActiveTurns;
  private readonly agents: WorkspaceAgents;
  private readonly worker: ThreadWorker<ClaimedTurn>;
  private readonly stopping = new AbortController();
  private stopConsuming?: () => Promise<void>;

  constructor(
    @Inject(AGENT) agent: Agent,
    @Inject(TOOLBOX) private readonly toolbox: Toolbox,
    private readonly turnFiles: TurnFiles,
    private readonly workspaces: Workspaces,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly coordination: Coordination,
    private readonly log: Logger,
  ) {
    const { limits } = workspaces.folder.bot.agent;
    this.agents = new WorkspaceAgents(workspaces.folder, agent, toolbox, log);
    this.active = new ActiveTurns(store, log);
    this.worker = new ThreadWorker({
      capacity: limits.concurrentTurns,
      claim: (threadIds) => store.turns.claim(threadIds, limits.historyTokens),
      run: (claimed, claimedAt) => this.run(claimed, claimedAt),
      log,
    });
  }

  onApplicationBootstrap(): void {
    this.bus.interrupts.listen((turnId) => this.active.interrupt(turnId));
    this.bus.replays.listen((turnId) => this.active.replay(turnId));
    this.bus.tools.answerWith(() =>
      [...this.toolbox.tools().values()].map(({ name, description }) => ({ name, description })),
    );
    // A full runner takes no job, and so leaves it to another replica.
    this.stopConsuming = this.coordination.turnQueue.consume((threadIds) => {
      this.worker.look(threadIds);
      return this.worker.whenThereIsRoom();
    });
    const sweep = async (cursor?: string) => {
      await this.worker.whenThereIsRoom();
      const { found, next } = await this.store.turns.sweep(cursor);
      this.worker.look(found);
      return next;
    };
    void keepSweeping(sweep, this.stopping.signal, this.log);
    this.withdrawFromChangedTools().catch((error: unknown) =>
      this.log.warn({ error: messageOf(error) }, 'Requests for changed tools stay open, but will run nothing'),
    );
  }

  /** Lets running turns finish. Those that take too long go back to the queue, for another runner. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    this.worker.stop();
    await this.stopConsuming?.();
    if (!(await settlesWithin(DRAIN_MS, this.worker.whenIdle()))) {
      this.active.handOverAll();
      await settlesWithin(HAND_OVER_MS, this.worker.whenIdle());
    }
    this.active.close();
    await this.toolbox.close();
  }

  private async run(claimed: ClaimedTurn, claimedAt: number): Promise<void> {
    const { turnFiles, store, bus, log } = this;
    const workspace = await this.workspaces.of(claimed.connection);
    // Its rows are being deleted with it.
    if (!workspace) return;
    const { bot, desk } = workspace;
    await this.active.run(
      new TurnRun({ ...(await this.agents.of(workspace)), bot, desk, turnFiles, store, bus, log }, claimed, claimedAt),
    );
  }

  private async withdrawFromChangedTools(): Promise<void> {
    for (const { name, version } of this.toolbox.tools().values()) {
      await this.workspaces.folder.desk.close(
        await this.store.approvals.open({ tool: name, toolVersion: { not: version } }),
        'void',
      );
      await this.store.grants.revokeOutdated(name, version);
    }
  }
}
