import { Controller, Get, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Doors } from './doors.js';

type Routed = FastifyRequest<{ Params: { type: string; name?: string } }>;

@Controller('webhooks')
export class WebhooksController {
  constructor(private readonly doors: Doors) {}

  @Get([':type', ':type/:name'])
  handshake(@Req() request: Routed, @Res() reply: FastifyReply): void {
    this.doors.handshake(this.doors.ofType(request.params.type, request.params.name), request, reply);
  }

  @Post([':type', ':type/:name'])
  receive(@Req() request: Routed, @Res() reply: FastifyReply): Promise<void> {
    const { type, name } = request.params;
    return this.doors.receive(this.doors.ofType(type, name), request, reply);
  }
}
