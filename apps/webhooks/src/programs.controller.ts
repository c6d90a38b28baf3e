import { BadInput, threadIdOf } from '@gatehouse/core';
import { Store } from '@gatehouse/store';
import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Doors } from './doors.js';

const PAGE = 100;
const repliesQuery = z.object({ threadID: z.string(), after: z.uuid().optional() });

/** The routes of channels whose far side is a program. */
@Controller('gateways/:name')
export class ProgramsController {
  constructor(
    private readonly doors: Doors,
    private readonly store: Store,
  ) {}

  @Post('events')
  receive(@Param('name') name: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.doors.receive(this.doors.forPrograms(name), request, reply);
  }

  @Get('replies')
  async replies(@Param('name') name: string, @Req() request: FastifyRequest) {
    const door = this.doors.forPrograms(name);
    this.doors.verify(door, request);
    const { data: query } = repliesQuery.safeParse(request.query);
    if (!query) throw new BadInput('Give threadID, and optionally after: the id of the last reply that you have.');

    const threadId = threadIdOf(door.connection.name, query.threadID);
    const sent = await this.store.deliveries.sentTo(threadId, { after: query.after, size: PAGE });
    return { replies: sent.map(({ id, kind, text, finishedAt }) => ({ id, kind, text, createdAt: finishedAt })) };
  }
}
