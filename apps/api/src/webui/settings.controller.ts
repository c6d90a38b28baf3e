import { BadInput, chosenId } from '@gatehouse/core';
import { Controller, Get, Inject, Post, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Chat, naming, succeed, type WebExposure } from './chat.js';

const MAX_PREFERENCES = 100;
const MAX_VALUE_CHARACTERS = 4096;

const keySchema = z.object({ key: chosenId });
const preferenceSchema = keySchema.extend({
  value: z
    .unknown()
    .refine((value) => value !== undefined, 'is required')
    .refine(
      (value) => JSON.stringify(value ?? null).length <= MAX_VALUE_CHARACTERS,
      `must have at most ${MAX_VALUE_CHARACTERS} characters`,
    ),
});

/** What the agent is, and what a visitor prefers. */
export function settingsController({ path }: WebExposure): Type {
  @Controller(`${path}/api`)
  class SettingsController {
    constructor(@Inject(Chat) private readonly chat: Chat) {}

    private get preferences() {
      return this.chat.services.desk.store.webPreferences;
    }

    @Get('health')
    async health(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      await this.chat.door.admit(request, reply);
      succeed(reply, { status: 'ok' });
    }

    @Get('tools')
    async tools(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { sight } = await this.chat.begin(request, reply, naming);
      const tools = sight.toolCalls ? await this.toolList() : [];
      succeed(reply, { tools, count: tools.length });
    }

    @Get('info')
    async info(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { sight, visitor } = await this.chat.begin(request, reply, naming);
      const { name, description = '', model, limits } = this.chat.services.desk.bot.agent;
      succeed(reply, {
        name,
        description,
        model: model?.name ?? null,
        memoryCount: limits.historyTokens > 0 ? 1 : 0,
        toolCount: sight.toolCalls ? (await this.toolList()).length : 0,
        subAgents: [],
        capabilities: {
          streaming: true,
          reasoning: sight.reasoning,
          toolCalls: sight.toolCalls,
          cancel: true,
          steer: true,
          history: true,
          // An agent in code cannot be expected to write a summary.
          compact: model !== undefined,
          approvals: visitor.kind !== 'guest',
          conversations: true,
          preferences: true,
        },
      });
    }

    @Get('preferences')
    async all(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      succeed(reply, { preferences: await this.preferences.all(await this.chat.door.admit(request, reply)) });
    }

    @Post('preferences/set')
    async set(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, visitor } = await this.chat.begin(request, reply, preferenceSchema);
      const others = Object.keys(await this.preferences.all(visitor)).filter((key) => key !== input.key);
      if (others.length >= MAX_PREFERENCES) throw new BadInput(`There is room for ${MAX_PREFERENCES} preferences.`);
      await this.preferences.set(visitor, input.key, input.value);
      succeed(reply, { saved: true });
    }

    @Post('preferences/delete')
    async delete(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const { input, visitor } = await this.chat.begin(request, reply, keySchema);
      succeed(reply, { deleted: await this.preferences.delete(visitor, input.key) });
    }

    /** Only a runner loads the tools. While there is none, the folder tells some of their names. */
    private async toolList() {
      const { bus, desk } = this.chat.services;
      return (await bus.tools.ask()) ?? desk.bot.toolFiles.map(({ name }) => ({ name, description: '' }));
    }
  }
  return SettingsController;
}
