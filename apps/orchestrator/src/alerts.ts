import { Bus } from '@gatehouse/bus';
import type { AgentConfig } from '@gatehouse/config';
import { leaseGroupOf } from '@gatehouse/connections';
import { Coordination } from '@gatehouse/coordination';
import { codeSpan, escapeMarkdown, messageOf, noticeOf, type Notices, repeat, workspaceOf } from '@gatehouse/core';
import { ALERT_KEY, type ConnectionTrouble, Store, type Trouble } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { reachOut, resolveAddress, Workspaces } from '@gatehouse/workspaces';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';

const EVERY_MS = 2000;
const SENDER = { id: '@alerts', name: 'Alerts' };

function textOf(notices: Notices, trouble: Trouble): string {
  if (trouble.kind === 'failed') return noticeOf(notices, 'alertFailed', trouble).text;
  const values = { connection: codeSpan(trouble.connection), cause: escapeMarkdown(trouble.cause) };
  return noticeOf(notices, trouble.kind === 'silent' ? 'alertSilent' : 'alertCredentials', values).text;
}

/** Tells `alerts.sendTo` what is wrong in the folder's workspace. */
@Injectable()
export class Alerts implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly workspaces: Workspaces,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly coordination: Coordination,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const { alerts } = this.workspaces.folder.bot.agent;
    if (!alerts) return;
    const warn = (error: unknown) => this.log.warnSparingly({ error: messageOf(error) }, 'Alerts could not be sent');
    void repeat(EVERY_MS, () => this.review(alerts).catch(warn), this.stopping.signal);
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  private async review({ sendTo, silentAfter }: NonNullable<AgentConfig['alerts']>): Promise<void> {
    const { connections, folder } = this.workspaces;
    const present = (await this.troubles()).map((trouble) => ({
      trouble,
      afterMs: trouble.kind === 'silent' ? silentAfter : 0,
    }));
    for (const { id, trouble } of await this.store.alerts.review(folder.id, present)) {
      const to = await resolveAddress({ connections, store: this.store }, folder.id, sendTo);
      const text = textOf(folder.bot.agent.notices, trouble);
      await reachOut(this.bus, to, { kind: 'say', key: ALERT_KEY + id, text, sender: SENDER });
      await this.store.alerts.markTold(id);
    }
  }

  private async troubles(): Promise<ConnectionTrouble[]> {
    const { connections, folder } = this.workspaces;
    const states = await this.store.connectionStates.list(folder.id);
    const troubles: ConnectionTrouble[] = [];
    for (const { name: connection, channel, config } of connections.all()) {
      if (workspaceOf(connection) !== folder.id) continue;
      const { state, lastError, sendError } = states.find((row) => row.connection === connection) ?? {};
      const rejection = state === 'error' ? lastError : sendError;
      if (rejection) troubles.push({ kind: 'credentials', connection, cause: rejection });
      // Where the platform calls us, silence cannot be told from a quiet day.
      if (rejection || !channel.listen) continue;
      const isHeld = (await this.coordination.leases.holders(leaseGroupOf(config.type)))[connection] !== undefined;
      if (!isHeld) troubles.push({ kind: 'silent', connection, cause: 'No connector holds it.' });
      else if (state !== 'connected')
        troubles.push({ kind: 'silent', connection, cause: lastError ?? 'It does not connect.' });
    }
    return troubles;
  }
}
