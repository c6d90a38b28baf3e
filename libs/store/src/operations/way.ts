import type { Entry, Sender } from '@gatehouse/core';
import type { Database } from '../database.js';

export type Way = NonNullable<Awaited<ReturnType<typeof readWay>>>;

/** All that is stored of one message. One that steered a turn has that turn as its own. */
export async function readWay(database: Database, workspaceId: string, id: string) {
  const prisma = await database.prisma();
  const message = await prisma.message.findFirst({ where: { id, workspaceId } });
  if (!message) return undefined;
  const own = await prisma.turn.findUnique({ where: { id } });
  const turn = own?.mergedInto ? await prisma.turn.findFirst({ where: { id: own.mergedInto, workspaceId } }) : own;
  const turnId = turn?.id ?? id;
  const [requests, deliveries] = await Promise.all([
    prisma.approval.findMany({ where: { turnId, workspaceId }, orderBy: { askedAt: 'asc' } }),
    prisma.delivery.findMany({
      where: {
        threadId: message.threadId,
        messageId: { in: [id, turnId] },
        // Each half has an index.
        OR: [{ finishedAt: null }, { finishedAt: { not: null } }],
      },
      orderBy: { seq: 'asc' },
    }),
  ]);
  return {
    message: { ...message, sender: message.sender as unknown as Sender },
    turn: turn && { ...turn, transcript: (turn.transcript ?? []) as unknown as Entry[] },
    requests,
    deliveries,
  };
}
