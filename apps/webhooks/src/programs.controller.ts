import { BadInput, threadIdOf } from '@gatehouse/core';
import { Files } from '@gatehouse/files';
import { type DeliveryContent, Store } from '@gatehouse/store';
import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Doors } from './doors.js';

const PAGE = 100;
const repliesQuery = z.object({ threadID: z.string(), after: z.uuid().optional() });

type Finished = DeliveryContent & { id: string; text: string; finishedAt: Date };

function replyOf({ id, finishedAt: createdAt, ...delivery }: Finished, files: Files) {
  const { kind, text, details } = delivery;
  if (kind === 'reply') return { id, kind, text, files: details?.files?.map((file) => files.linkTo(file)), createdAt };
  if (kind === 'notice') return { id, kind, text, notice: details.notice, createdAt };
  const shown = kind === 'approval' ? `${text}\n\n${details.footer}`.trimEnd() : details.footer;
  return { id, kind, text: shown, request: details.request, createdAt };
}

/** The routes of channels whose far side is a program. */
@Controller('gateways/:name')
export class ProgramsController {
  constructor(
    private readonly doors: Doors,
    private readonly store: Store,
    private readonly files: Files,
  ) {}

  @Post('events')
  receive(@Param('name') name: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.doors.receive(this.doors.forPrograms(name), request, reply);
  }

  @Get('replies')
  async replies(@Param('name') name: string, @Req() request: FastifyRequest) {
    const door = this.doors.forPrograms(name);
    const [query] = await this.doors.admit([door], request, () => {
      const { data } = repliesQuery.safeParse(request.query);
      if (!data) throw new BadInput('Give threadID, and optionally after: the id of the last reply that you have.');
      return data;
    });

    const threadId = threadIdOf(door.connection.name, query.threadID);
    const sent = await this.store.deliveries.sentTo(threadId, { after: query.after, size: PAGE });
    if (!sent) throw new BadInput('after is not the id of a reply in this thread.');
    return { replies: sent.map((delivery) => replyOf(delivery as Finished, this.files)) };
  }
}
