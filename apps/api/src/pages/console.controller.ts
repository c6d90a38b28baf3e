import { Refused } from '@gatehouse/routes';
import { Controller, Get, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type AssetRequest, sendAsset } from './assets.js';
import { sendPage } from './page.js';

const BASE = '/console';

/** One page answers every address of the console, and holds nothing of any workspace. */
@Controller(BASE)
export class ConsolePageController {
  @Get('assets/:file')
  asset(@Req() request: AssetRequest, @Res() reply: FastifyReply): Promise<void> {
    return sendAsset(request, reply);
  }

  @Get(['', '*'])
  page(@Req() request: FastifyRequest, @Res() reply: FastifyReply): void {
    if (request.url.startsWith(`${BASE}/api/`)) throw new Refused(404, 'There is no such route.');
    sendPage(reply, { entry: 'console', base: BASE, title: 'Gatehouse' });
  }
}
