import { randomUUID } from 'node:crypto';
import { chosenId } from '@gatehouse/core';
import { Controller, Get, Inject, Post, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { pendingOf } from '../agent/exchange.js';
import { Chat, naming, succeed, type WebExposure } from './chat.js';
import { Conversation, MAX_TURNS_READ } from './conversation.js';
import { messagesOf } from './history.js';

const title = z.string({ error: 'must be text' }).trim().max(200, 'must have at most 200 characters');
const oneSchema = z.object({ conversationId: chosenId });
const historySchema = naming.extend({ turns: z.coerce.number().int().min(1).max(MAX_TURNS_READ).default(100) });
const compactSchema = naming.extend({ keepRecent: z.int().min(0).default(4) });
const createSchema = z.object({ title: title.nullish() });
const renameSchema = oneSchema.extend({ title: title.min(1, 'must not be empty') });

export function conversationsController({ path }: WebExposure): Type {
  @Controller(`${path}/api`)
  class ConversationsController {
    constructor(@Inject(Chat) private readonly chat: Chat) {}

    private get store() {
      return this.chat.services.desk.store;
    }

    @Get('history')
    async history(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, conversation, sight } = await this.chat.begin(request, reply, historySchema);
      const { desk, files } = this.chat.services;
      await conversation.known();
      // Read before the turns and again after, so that a request which opens or closes in between is not missed.
      const wasOpen = await conversation.openRequests();
      const turns = await this.store.webTurns.latest(conversation.threadId, input.turns + 1);
      const open = await conversation.openRequests();
      const own = open.filter(({ holdsThread }) => holdsThread);
      succeed(reply, {
        conversationId: conversation.key,
        messages: messagesOf(turns.slice(-input.turns), sight, files),
        hasEarlier: turns.length > input.turns,
        awaitsOutcome: [...wasOpen, ...open].some(({ holdsThread }) => !holdsThread),
        ...pendingOf(desk.bot, own),
      });
    }

    @Post('clear')
    async clear(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { conversation } = await this.chat.begin(request, reply, naming);
      await (await conversation.known()).clear();
      succeed(reply, { cleared: true });
    }

    @Post('compact')
    async compact(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, conversation } = await this.chat.begin(request, reply, compactSchema);
      // It is finished even if the caller leaves, since a summary that replaced nothing would only add to the history.
      succeed(reply, await (await conversation.known()).compact(input.keepRecent, new AbortController().signal));
    }

    @Get('conversations')
    async list(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const visitor = await this.chat.door.admit(request, reply);
      succeed(reply, { conversations: await this.store.webConversations.list(visitor) });
    }

    @Post('conversations/create')
    async create(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, visitor } = await this.chat.begin(request, reply, createSchema);
      const conversation = new Conversation(this.chat.services, visitor, randomUUID());
      await this.store.webConversations.touch(conversation, input.title ?? undefined);
      succeed(reply, { conversationId: conversation.key });
    }

    @Post('conversations/rename')
    async rename(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, conversation } = await this.chat.begin(request, reply, renameSchema);
      await this.store.webConversations.rename(await conversation.known(), input.title);
      succeed(reply, { renamed: true });
    }

    @Post('conversations/delete')
    async delete(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { conversation } = await this.chat.begin(request, reply, oneSchema);
      await (await conversation.known()).clear();
      await this.store.webConversations.delete(conversation);
      succeed(reply, { deleted: true });
    }
  }
  return ConversationsController;
}
