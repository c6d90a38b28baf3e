import { Controller, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Doors } from './doors.js';

@Controller('webhooks')
export class WebhooksController {
  constructor(private readonly doors: Doors) {}

  @Post([':type', ':type/:name'])
  receive(
    @Req() request: FastifyRequest<{ Params: { type: string; name?: string } }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { type, name } = request.params;
    return this.doors.receive(this.doors.ofType(type, name), request, reply);
  }
}
