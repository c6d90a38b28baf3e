import { Bot, type ExposureConfig } from '@gatehouse/config';
import { refusalOf } from '@gatehouse/routes';
import { Logger } from '@gatehouse/telemetry';
import { Controller, Get, Post, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { Asker, Unanswered } from '../asker.js';
import { checkKey } from '../exposure-key.js';
import { EventStream } from './event-stream.js';
import { batchSchema, type CommonBody, inputSchema, readRequest, singleSchema } from './requests.js';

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
    async invoke(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, ask } = this.begin(request, reply, singleSchema);
      const { status, result } = await this.settle(this.asker.ask({ ...ask, text: body.input }));
      void reply.code(status).send({ ...result, threadId: ask.thread });
    }

    @Post('batch')
    async batch(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, ask } = this.begin(request, reply, batchSchema);
      const outputs = [];
      for (const input of body.inputs) {
        if (ask.gone.aborted) break;
        const { data: text } = inputSchema.safeParse(input);
        if (text === undefined) outputs.push({ error: 'This input must be text, and not empty.', success: false });
        else outputs.push((await this.settle(this.asker.ask({ ...ask, text }))).result);
      }
      void reply.code(200).send({ outputs, threadId: ask.thread });
    }

    @Post('stream')
    async stream(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { body, ask } = this.begin(request, reply, singleSchema);
      const events = new EventStream(reply, ask.thread, exposure.public);
      const answer = this.asker.ask({ ...ask, text: body.input, watcher: events, onStored: () => events.open() });
      const { status, result } = await this.settle(answer);
      if (!events.isOpen) return void reply.code(status).send({ ...result, threadId: ask.thread });
      if (!result.success) events.send('error', result);
      events.end();
    }

    private begin<Body extends CommonBody>(request: FastifyRequest, reply: FastifyReply, schema: z.ZodType<Body>) {
      checkKey(exposure, request);
      const { body, asking } = readRequest(request, schema);
      const gone = new AbortController();
      reply.header('x-thread-id', asking.thread).raw.once('close', () => reply.raw.writableFinished || gone.abort());
      return { body, ask: { ...asking, connection: exposure.name, gone: gone.signal } };
    }

    private async settle(answer: Promise<string>) {
      try {
        return { status: 200, result: { output: await answer, success: true } };
      } catch (error) {
        const { status, message } = refusalOf(error, this.log);
        const cause = error instanceof Unanswered && !exposure.public ? error.cause : undefined;
        return { status, result: { error: message, cause, success: false } };
      }
    }
  }
  return AgentController;
}
