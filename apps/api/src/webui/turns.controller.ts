import { voterOf } from '@gatehouse/approvals';
import { type Attachment, chosenId, type JsonObject } from '@gatehouse/core';
import { Controller, Get, Inject, Post, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { pendingOf } from '../agent/exchange.js';
import { batchSchema, type CommonBody, inputSchema, resumeSchema, singleSchema } from '../agent/requests.js';
import { resumed } from '../agent/resume.js';
import type { Waiting } from '../asker.js';
import { Chat, type WebExposure } from './chat.js';

const threadSchema = z.object({ threadId: chosenId });
const steerSchema = threadSchema.extend({ input: inputSchema });
const followSchema = threadSchema.extend({ turnId: z.string().optional() });
const replaceSchema = threadSchema.extend({ messageId: z.string(), input: inputSchema.optional() });

/** Asking, and what can be done to an answer that is under way. */
export function turnsController(exposure: WebExposure): Type {
  @Controller(`${exposure.path}/api`)
  class TurnsController {
    constructor(@Inject(Chat) private readonly chat: Chat) {}

    @Post('invoke')
    async invoke(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, ask } = await this.asking(request, reply, singleSchema);
      return exchange.answerWhole(ask(input.input, input.files));
    }

    @Post('stream')
    async stream(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, ask } = await this.asking(request, reply, singleSchema);
      return exchange.answerAsEvents(ask(input.input, input.files));
    }

    @Post('batch')
    async batch(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, ask } = await this.asking(request, reply, batchSchema);
      return exchange.answerEach(input.inputs, ask);
    }

    @Post('send')
    async send(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, conversation } = await this.chat.begin(request, reply, singleSchema);
      const messageId = await conversation.send({ text: input.input, attachments: input.files }, exchange.gone);
      exchange.succeed({ messageId });
    }

    @Post('replace')
    async replace(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, conversation } = await this.chat.begin(request, reply, replaceSchema);
      exchange.succeed({ messageId: await conversation.replace(input.messageId, input.input, exchange.gone) });
    }

    @Get('follow')
    async follow(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, conversation } = await this.chat.begin(request, reply, followSchema);
      const { asker, desk } = this.chat.services;
      const turnId = await desk.store.webTurns.present((await conversation.known()).threadId);
      if (!turnId || turnId !== (input.turnId ?? turnId)) return void reply.code(204).send();
      return exchange.answerAsEvents((waiting) => asker.join(turnId, waiting));
    }

    @Post('steer')
    async steer(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, conversation } = await this.chat.begin(request, reply, steerSchema);
      const steered = await (await conversation.known()).isBusy();
      if (steered) await conversation.send({ text: input.input }, exchange.gone);
      exchange.succeed({ steered });
    }

    @Post('cancel')
    async cancel(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { exchange, conversation } = await this.chat.begin(request, reply, threadSchema);
      exchange.succeed({ cancelled: await (await conversation.known()).cancel() });
    }

    @Get('pending')
    async pending(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { exchange, conversation } = await this.chat.begin(request, reply, threadSchema);
      exchange.succeed(pendingOf(this.chat.services.desk.bot, await conversation.ownRequests()));
    }

    @Post('resume')
    async resume(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, exchange, conversation, visitor } = await this.chat.begin(request, reply, resumeSchema);
      const { services } = this.chat;
      const open = await (await conversation.known(403)).ownRequests();
      const voter = voterOf(services.desk.bot, exposure.name, visitor.sender);
      return exchange.answerAsAccepted(request, resumed(services, open, { ...input, voter }));
    }

    private async asking<Body extends CommonBody>(
      request: FastifyRequest,
      reply: FastifyReply,
      schema: z.ZodType<Body>,
    ) {
      const begun = await this.chat.begin(request, reply, schema);
      const params = (begun.input.params ?? undefined) as JsonObject | undefined;
      const ask = (text: string, attachments?: Attachment[]) => (waiting: Waiting) =>
        begun.conversation.ask({ text, attachments, params }, waiting);
      return { ...begun, ask };
    }
  }
  return TurnsController;
}
