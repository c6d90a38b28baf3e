import type { Database } from '../database.js';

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
}
