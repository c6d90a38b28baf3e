import { Desk, voterOf } from '@gatehouse/approvals';
import { Bot, type ExposureConfig } from '@gatehouse/config';
import { type Attachment, BadInput, threadIdOf } from '@gatehouse/core';
import { Logger } from '@gatehouse/telemetry';
import { Controller, Get, Post, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { Asker, type Waiting } from '../asker.js';
import { checkKey } from '../exposure-key.js';
import { Exchange, pendingOf } from './exchange.js';
import { batchSchema, type CommonBody, readRequest, resumeSchema, singleSchema } from './requests.js';
import { resumed } from './resume.js';

const ENDPOINTS = [
  { verb: 'POST', path: '/invoke', description: 'Send one message and wait for the answer' },
  { verb: 'POST', path: '/stream', description: 'Send one message and get the answer as server-sent events' },
  { verb: 'POST', path: '/batch', description: 'Send several messages to one thread, one after another' },
  { verb: 'GET', path: '/info', description: 'Describe this agent' },
];

/** The routes of one `exposes: "agent"` entry. */
export function agentController(exposure: ExposureConfig): Type {
  const isTrusted = !exposure.public;
  const sight = { reasoning: isTrusted, toolCalls: isTrusted, causes: isTrusted };

  @Controller(exposure.path)
  class AgentController {
    constructor(
      private readonly bot: Bot,
      private readonly asker: Asker,
      private readonly desk: Desk,
      private readonly log: Logger,
    ) {}

    @Get('info')
    info(@Req() request: FastifyRequest) {
      checkKey(exposure, request);
      const { name, description = '' } = this.bot.agent;
      const endpoints = ENDPOINTS.map((endpoint) => ({ ...endpoint, path: exposure.path + endpoint.path }));
      return { name, description, pattern: exposure.path, endpoints };
    }

    @Post('invoke')
    invoke(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, ask } = this.begin(request, reply, singleSchema);
      return exchange.answerWhole(ask(body.input, body.files));
    }

    @Post('stream')
    stream(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, ask } = this.begin(request, reply, singleSchema);
      return exchange.answerAsEvents(ask(body.input, body.files));
    }

    @Post('batch')
    async batch(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, ask } = this.begin(request, reply, batchSchema);
      return exchange.answerEach(body.inputs, ask);
    }

    @Get('pending')
    async pending(@Req() request: FastifyRequest<{ Querystring: { threadId?: unknown } }>) {
      checkKey(exposure, request);
      const { threadId } = request.query;
      if (typeof threadId !== 'string') throw new BadInput('Give threadId in the query.');
      return { ...pendingOf(this.bot, await this.openIn(threadId)), success: true, threadId };
    }

    @Post('resume')
    async resume(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, userId } = this.begin(request, reply, resumeSchema);
      const label = body.decidedBy || userId || 'caller';
      const voter = voterOf(this.bot, exposure.name, { id: label, name: label });
      const { desk, asker } = this;
      return exchange.answerAsAccepted(
        request,
        resumed({ desk, asker }, await this.openIn(body.threadId), { ...body, voter }),
      );
    }

    /** Only a request that the caller may decide holds their thread, so they are shown no other. */
    private openIn(thread: string) {
      return this.desk.store.approvals.open({ threadId: threadIdOf(exposure.name, thread), holdsThread: true });
    }

    private begin<Body extends CommonBody>(request: FastifyRequest, reply: FastifyReply, schema: z.ZodType<Body>) {
      checkKey(exposure, request);
      const { body, asking } = readRequest(request, schema);
      const exchange = new Exchange({ bot: this.bot, sight, log: this.log }, reply, asking.thread);
      const ask = (text: string, attachments?: Attachment[]) => (waiting: Waiting) =>
        this.asker.ask({ ...asking, ...waiting, connection: exposure.name, text, attachments });
      return { body, exchange, ask, userId: asking.userId };
    }
  }
  return AgentController;
}
