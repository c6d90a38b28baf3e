import type { Database } from '../database.js';
import { paged, type Paging } from '../paging.js';

export const TICKET_STATUSES = ['open', 'in_progress', 'done', 'cancelled'] as const;

export const ticketKeyOf = (number: number): string => `T-${number}`;

export interface NewTicket {
  /** Filing it again under this id changes nothing. */
  id: string;
  workspaceId: string;
  title: string;
  description: string;
  reporter: string;
  reporterName: string;
  threadId?: string;
}

export class Tickets {
  constructor(private readonly database: Database) {}

  async file(ticket: NewTicket) {
    const prisma = await this.database.prisma();
    const filed = await prisma.ticket.findUnique({ where: { id: ticket.id } });
    if (filed) return filed;
    const { ticketsFiled: number } = await prisma.workspace.update({
      where: { id: ticket.workspaceId },
      data: { ticketsFiled: { increment: 1 } },
    });
    return prisma.ticket.create({ data: { ...ticket, number } });
  }

  async list(workspaceId: string, { status, ...paging }: Paging & { status?: string }) {
    const prisma = await this.database.prisma();
    const rows = await prisma.ticket.findMany({
      where: { workspaceId, status, number: { lt: Math.min(Number(paging.after ?? Infinity), 2 ** 31 - 1) } },
      orderBy: { number: 'desc' },
      take: paging.limit + 1,
    });
    return paged(rows, paging, ({ number }) => number);
  }

  async find(workspaceId: string, id: string) {
    const prisma = await this.database.prisma();
    return prisma.ticket.findFirst({ where: { workspaceId, id } });
  }

  async change(workspaceId: string, id: string, data: { title?: string; description?: string; status?: string }) {
    const prisma = await this.database.prisma();
    await prisma.ticket.updateMany({ where: { workspaceId, id }, data });
    return this.find(workspaceId, id);
  }
}
