import { senderOf } from '@gatehouse/admin';
import { awaitsRequester, Desk, voterOf } from '@gatehouse/approvals';
import { Bot, type ExposureConfig } from '@gatehouse/config';
import { type Attachment, BadInput, chosenId, labelledSender, threadIdOf } from '@gatehouse/core';
import { Logger } from '@gatehouse/telemetry';
import { Controller, Get, Post, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { Asker, type Waiting } from '../asker.js';
import { ExposureKeys, threadKeyOf } from '../exposure-key.js';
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
      private readonly keys: ExposureKeys,
      private readonly desk: Desk,
      private readonly log: Logger,
    ) {}

    @Get('info')
    async info(@Req() request: FastifyRequest) {
      await this.keys.check(exposure, request);
      const { name, description = '' } = this.bot.agent;
      const endpoints = ENDPOINTS.map((endpoint) => ({ ...endpoint, path: exposure.path + endpoint.path }));
      return { name, description, pattern: exposure.path, endpoints };
    }

    @Post('invoke')
    async invoke(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, ask } = await this.begin(request, reply, singleSchema);
      return exchange.answerWhole(ask(body.input, body.files));
    }

    @Post('stream')
    async stream(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, ask } = await this.begin(request, reply, singleSchema);
      return exchange.answerAsEvents(ask(body.input, body.files));
    }

    @Post('batch')
    async batch(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, ask } = await this.begin(request, reply, batchSchema);
      return exchange.answerEach(body.inputs, ask);
    }

    @Get('pending')
    async pending(@Req() request: FastifyRequest<{ Querystring: { threadId?: unknown } }>) {
      const user = await this.keys.check(exposure, request);
      const { threadId } = request.query;
      if (typeof threadId !== 'string' || !chosenId.safeParse(threadId).success)
        throw new BadInput('Give threadId in the query.');
      return { ...pendingOf(this.bot, await this.openIn(threadKeyOf(threadId, user))), success: true, threadId };
    }

    @Post('resume')
    async resume(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, exchange, sender, thread } = await this.begin(request, reply, resumeSchema);
      const label = body.decidedBy || sender.id;
      const voter = voterOf(this.bot, exposure.name, sender.user ? sender : { id: label, name: label });
      const { desk, asker } = this;
      return exchange.answerAsAccepted(
        request,
        resumed({ desk, asker }, await this.openIn(thread), { ...body, voter }),
      );
    }

    /** A caller is shown only the requests that they may decide. */
    private async openIn(thread: string) {
      const open = await this.desk.store.approvals.open({
        threadId: threadIdOf(exposure.name, thread),
        holdsThread: true,
      });
      return open.filter((each) => awaitsRequester(this.desk.bot, each));
    }

    private async begin<Body extends CommonBody>(
      request: FastifyRequest,
      reply: FastifyReply,
      schema: z.ZodType<Body>,
    ) {
      const user = await this.keys.check(exposure, request, { isChange: true });
      const { body, asking } = readRequest(request, schema);
      const thread = threadKeyOf(asking.thread, user);
      const sender = user ? senderOf(user) : labelledSender(asking.userId, 'caller');
      const exchange = new Exchange({ bot: this.bot, sight, log: this.log }, reply, asking.thread);
      const ask = (text: string, attachments?: Attachment[]) => (waiting: Waiting) =>
        this.asker.ask({ ...asking, ...waiting, thread, sender, connection: exposure.name, text, attachments });
      return { body, exchange, ask, sender, thread };
    }
  }
  return AgentController;
}
