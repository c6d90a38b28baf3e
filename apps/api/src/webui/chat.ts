import type { ExposureConfig, WebUiConfig } from '@gatehouse/config';
import { BadInput, chosenId, type Log } from '@gatehouse/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Sight } from '../agent/event-stream.js';
import { Exchange } from '../agent/exchange.js';
import { readBody } from '../agent/requests.js';
import { type ChatServices, Conversation, DEFAULT_CONVERSATION } from './conversation.js';
import { Door } from './door.js';

/** The two are names for one thing. */
export const naming = z.object({ conversationId: chosenId.nullish(), threadId: chosenId.nullish() });

export type WebExposure = ExposureConfig & { webui: WebUiConfig };

function readQuery<Query>({ query }: FastifyRequest, schema: z.ZodType<Query>): Query {
  const { data, error } = schema.safeParse(query);
  if (error) throw new BadInput(`Give a valid ${error.issues[0]?.path.join('.')}.`);
  return data;
}

/** What the routes of one `exposes: "webui"` entry share. */
export class Chat {
  readonly door: Door;

  constructor(
    readonly exposure: WebExposure,
    readonly services: ChatServices,
    private readonly log: Log,
  ) {
    this.door = new Door(exposure, services.desk, services.coordination.rateLimits);
    for (const { username, password } of exposure.webui.users ?? []) {
      if (password && !password.read())
        log.warn({ connection: exposure.name }, `The user ${username} cannot sign in. ${password.whenUnset}`);
    }
  }

  /** Admits the visitor, and reads what they sent: the body, or the query where there is none. */
  async begin<Input>(request: FastifyRequest, reply: FastifyReply, schema: z.ZodType<Input>) {
    const { exposure, services, log } = this;
    const visitor = await this.door.admit(request, reply);
    const input =
      request.method === 'POST' && request.body !== undefined ? readBody(request, schema) : readQuery(request, schema);
    const { conversationId, threadId } = input as z.output<typeof naming>;
    const conversation = new Conversation(services, visitor, conversationId ?? threadId ?? DEFAULT_CONVERSATION);
    const isKnown = visitor.kind !== 'guest';
    const { showReasoning = isKnown, showToolCalls = isKnown } = exposure.webui;
    const sight: Sight = { reasoning: showReasoning, toolCalls: showToolCalls, causes: isKnown };
    const exchange = new Exchange({ bot: services.desk.bot, sight, log }, reply, conversation.key);
    return { visitor, input, conversation, sight, exchange };
  }
}

export function succeed(reply: FastifyReply, answer: object): void {
  void reply.code(200).send({ ...answer, success: true });
}
