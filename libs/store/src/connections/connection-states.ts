import { type Batcher, type Capability, cleanText, workspaceOf } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';
import type { Database } from '../database.js';

export type IntakeState = 'disconnected' | 'connecting' | 'connected' | 'error';

interface Report {
  connection: string;
  state?: IntakeState;
  lastError?: string | null;
  sendError?: string | null;
  tasks?: string[];
  refused?: Partial<Record<Capability, string>>;
  connectedAt?: Date;
  lastEventAt?: Date;
}

const EVENTS_REPORTED_EVERY_MS = 5000;

const storable = (connection: string, error?: string) =>
  error === undefined ? null : redact(cleanText(error), workspaceOf(connection));

/** What `status` shows of each connection. Reports are written in order, and nobody waits for them. */
export class ConnectionStates {
  private readonly reports: Batcher<Report>;
  private readonly eventReportedAt = new Map<string, number>();

  constructor(private readonly database: Database) {
    this.reports = database.batcher(async (reports: Report[]) => {
      const prisma = await database.prisma();
      const latest = Map.groupBy(reports, ({ connection }) => connection)
        .values()
        .map((each) => Object.assign({}, ...each) as Report);
      for (const { connection, ...fields } of latest) {
        const key = { workspaceId: workspaceOf(connection), connection };
        await prisma.connectionState.upsert({
          where: { workspaceId_connection: key },
          create: { ...key, ...fields },
          update: fields,
        });
      }
    });
  }

  reportIntake(connection: string, state: IntakeState, error?: string): void {
    this.report({
      connection,
      state,
      lastError: storable(connection, error),
      ...(state === 'connected' && { connectedAt: new Date() }),
    });
  }

  reportTasks(connection: string, tasks: string[]): void {
    this.report({ connection, tasks });
  }

  /** With the platform's words for each capability that it refuses. */
  reportRefused(connection: string, refused: Map<Capability, string>): void {
    this.report({
      connection,
      refused: Object.fromEntries([...refused].map(([name, why]) => [name, storable(connection, why)])),
    });
  }

  /** Something came in. The time is kept to within a few seconds. */
  reportEvent(connection: string): void {
    const now = Date.now();
    if (now - (this.eventReportedAt.get(connection) ?? 0) < EVENTS_REPORTED_EVERY_MS) return;
    this.eventReportedAt.set(connection, now);
    this.report({ connection, lastEventAt: new Date(now) });
  }

  /** With no error, sends work again. */
  reportSending(connection: string, error?: string): void {
    this.report({ connection, sendError: storable(connection, error) });
  }

  async list(workspaceId?: string) {
    const prisma = await this.database.prisma();
    return prisma.connectionState.findMany({ where: { workspaceId } });
  }

  private report(report: Report): void {
    // It fails only when the process is ending, and the next holder reports anew.
    this.reports.add(report).catch(() => undefined);
  }
}
