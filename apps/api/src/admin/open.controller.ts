import { Bot } from '@gatehouse/config';
import { Refused } from '@gatehouse/routes';
import { Controller, Get, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';

const LINK = /^\/open\/workspaces\/([\w.-]{1,128})\/(channels|tickets)\/([\w.-]{1,128})(?:\?|$)/;

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'",
  'content-type': 'text/html; charset=utf-8',
  'referrer-policy': 'no-referrer',
};

const pageTo = (path: string) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="refresh" content="0; url=${path}">
<title>Opening the console</title>
<p><a href="${path}">Open in the console</a></p>
</html>
`;

/** Where a card's link leads. It looks nothing up, so it tells a stranger nothing. */
@Controller('open')
export class OpenController {
  constructor(private readonly bot: Bot) {}

  // One wildcard, since the router takes no named parameter as long as an id may be.
  @Get('*')
  open(@Req() request: FastifyRequest, @Res() reply: FastifyReply): void {
    const [, workspace, kind, id] = LINK.exec(request.url) ?? [];
    if (!id) throw new Refused(404, 'There is no such route.');
    const base = URL.parse(this.bot.agent.publicUrl ?? '')?.pathname.replace(/\/$/, '') ?? '';
    const page = kind === 'channels' ? 'conversations' : 'tickets';
    void reply.headers(HEADERS).send(pageTo(`${base}/console/${workspace}/${page}/${id}`));
  }
}
