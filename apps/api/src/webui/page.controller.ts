import { Controller, Delete, Get, HttpCode, Inject, Post, Req, Res, type Type } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { readBody } from '../agent/requests.js';
import { type AssetRequest, sendAsset } from '../pages/assets.js';
import { sendPage } from '../pages/page.js';
import { Chat, type WebExposure } from './chat.js';

const signInSchema = z.object({ username: z.string().max(200), password: z.string().max(1000) });

/** What needs no credentials: the page, and signing in. */
export function pageController({ path, webui: { look, css } }: WebExposure): Type {
  @Controller(path)
  class PageController {
    constructor(
      @Inject(Chat) private readonly chat: Chat,
      host: HttpAdapterHost,
    ) {
      // Nest drops the slash from the end of a route.
      host.httpAdapter.getInstance<FastifyInstance>().get(`${path}/`, (_request, reply) => this.page(reply));
    }

    @Get(['', 'index.html'])
    page(@Res() reply: FastifyReply): void {
      const title = look.title ?? this.chat.services.desk.bot.agent.name;
      const imageOrigins = /^https?:/i.test(look.icon ?? '') ? [new URL(look.icon ?? '').origin] : [];
      sendPage(reply, { entry: 'chat', base: path, title, data: { ...look, title }, css, imageOrigins });
    }

    @Get('assets/:file')
    asset(@Req() request: AssetRequest, @Res() reply: FastifyReply): Promise<void> {
      return sendAsset(request, reply);
    }

    @Get('session')
    async session(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply) {
      const found = await this.chat.door.identify(request, reply, true);
      if (typeof found === 'string') return { needs: found, success: true };
      return { visitor: { kind: found.kind, name: found.sender.name }, success: true };
    }

    @Post('session')
    @HttpCode(200)
    async signIn(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply) {
      const { username, password } = readBody(request, signInSchema);
      await this.chat.door.signIn(request, reply, username, password);
      return { success: true };
    }

    @Delete('session')
    async signOut(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply) {
      await this.chat.door.signOut(request, reply);
      return { success: true };
    }
  }
  return PageController;
}
