import { decide, Desk, voterOf } from '@gatehouse/approvals';
import { Bot, type ExposureConfig } from '@gatehouse/config';
import { type Attachment, BadInput, threadIdOf } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { Logger } from '@gatehouse/telemetry';
import { Controller, Get, Post, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { Asker, type Waiting } from '../asker.js';
import { checkKey } from '../exposure-key.js';
import { Exchange, pendingOf } from './exchange.js';
import { batchSchema, type CommonBody, inputSchema, readRequest, resumeSchema, singleSchema } from './requests.js';

const ENDPOINTS = [
  { verb: 'POST', path: '/invoke', description: 'Send one message and wait for the answer' },
  { verb: 'POST', path: '/stream', description: 'Send one message and get the answer as server-sent events' },
  { verb: 'POST', path: '/batch', description: 'Send several messages to one thread, one after another' },
  { verb: 'GET', path: '/info', description: 'Describe this agent' },
];

/** The routes of one `exposes: "agent"` entry. */
export function agentController(exposure: ExposureConfig): Type {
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
      const outputs = [];
      for (const input of body.inputs) {
        if (exchange.gone.aborted) break;
        const { data: text } = inputSchema.safeParse(input);
        if (text === undefined) outputs.push({ error: 'This input must be text, and not empty.', success: false });
        else outputs.push((await exchange.settle(ask(text))).result);
      }
      exchange.send({ status: 200, result: { outputs } });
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
      const open = (await this.openIn(body.threadId)).filter(({ id }) => id === (body.requestID ?? id));
      const [approval] = open;
      if (!approval) throw new Refused(409, 'No such request is open in this thread.');
      if (open.length > 1) throw new BadInput('Several requests are open. Give the requestID of one.');

      const label = body.decidedBy || userId || 'caller';
      const voter = voterOf(this.bot, exposure.name, { id: label, name: label });
      const vote = async () => {
        const result = await decide(this.desk, { id: approval.id }, { ...body, voter });
        if (!result.accepted) throw new Refused(result.status, result.notice.text);
      };
      const rest = (waiting: Waiting) => this.asker.resume(approval.turnId, waiting, vote);
      return request.headers.accept === 'application/json' ? exchange.answerWhole(rest) : exchange.answerAsEvents(rest);
    }

    /** Only a request that the caller may decide holds their thread, so they are shown no other. */
    private openIn(thread: string) {
      return this.desk.store.approvals.open({ threadId: threadIdOf(exposure.name, thread), holdsThread: true });
    }

    private begin<Body extends CommonBody>(request: FastifyRequest, reply: FastifyReply, schema: z.ZodType<Body>) {
      checkKey(exposure, request);
      const { body, asking } = readRequest(request, schema);
      const exchange = new Exchange({ bot: this.bot, exposure, log: this.log }, reply, asking.thread);
      const ask = (text: string, attachments?: Attachment[]) => (waiting: Waiting) =>
        this.asker.ask({ ...asking, ...waiting, connection: exposure.name, text, attachments });
      return { body, exchange, ask, userId: asking.userId };
    }
  }
  return AgentController;
}
