import { fastifyCookie } from '@fastify/cookie';
import {
  Admin,
  API_PATH,
  type OutputOf,
  SIGN_IN_PAGE,
  type SignedIn,
  type SignInError,
  type SignInOptions,
} from '@gatehouse/admin';
import { Bot } from '@gatehouse/config';
import { Coordination } from '@gatehouse/coordination';
import { DEFAULT_WORKSPACE, messageOf, parseBody, parseJson } from '@gatehouse/core';
import { bodyOf, Refused } from '@gatehouse/routes';
import { Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Controller, Get, Header, HttpCode, Post, Req, Res } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { requireSameOrigin } from '../pages/same-site.js';
import { memberFor } from './oidc-member.js';
import { OidcClient } from './oidc.js';
import { type Cookie, isHttps, readCookie, SESSION, sessionOf, writeCookie } from './session.js';

const ATTEMPTS_PER_MINUTE = 60;
const ATTEMPT: Cookie = { name: 'gatehouse_oidc', seconds: 600 };
const CALLBACK = 'sign-in/oidc/callback';

const failurePage = (error: SignInError) => `${SIGN_IN_PAGE}?error=${error}`;

const filled = z.string().min(1);
const secretBody = z.object({ secret: filled, name: z.string().optional(), next: z.string().nullish() });
const keptAttempt = z.object({ verifier: filled, state: filled, nonce: filled, next: z.string() });

/** Only a path of this site, so that no link sends someone elsewhere from here. */
function safePath(next: unknown): string {
  const origin = 'http://here.invalid';
  const url = typeof next === 'string' && next.startsWith('/') && next.length < 1000 ? URL.parse(next, origin) : null;
  return url?.origin === origin && !url.pathname.startsWith('//') ? url.pathname + url.search : '/console';
}

/** The ways in which a browser gets a session, and ends it. */
@Controller(API_PATH)
export class SignInController {
  private readonly oidc?: OidcClient;

  constructor(
    private readonly bot: Bot,
    private readonly store: Store,
    private readonly admin: Admin,
    private readonly coordination: Coordination,
    private readonly log: Logger,
    host: HttpAdapterHost,
  ) {
    // Its functions work only once it is registered. With no hook, other routes pay nothing.
    void host.httpAdapter.getInstance<FastifyInstance>().register(fastifyCookie, { hook: false });
    const config = bot.agent.auth?.oidc;
    this.oidc = config && new OidcClient(config, bot.oidcSecret);
  }

  @Get('sign-in')
  options(): SignInOptions {
    return { agentName: this.bot.agent.name, oidc: this.oidc !== undefined };
  }

  @Post('sign-in/link')
  @HttpCode(200)
  async byLink(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<SignedIn> {
    const { secret, next } = await this.readAttempt(request);
    const link = await this.store.signIns.useLink(secret);
    if (!link) throw new Refused(401, 'This link is unknown, used or expired. "gatehouse sign-in" prints a new one.');
    const owner = await this.store.people.ensureOwner(link.workspace, link.name);
    await this.open(reply, link.workspace, owner.id, 'link');
    return { workspace: link.workspace, next: safePath(next) };
  }

  @Post('sign-in/invitation')
  @HttpCode(200)
  async byInvitation(
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SignedIn> {
    const { secret, name, next } = await this.readAttempt(request);
    const accepted = await this.admin.serve(undefined, 'POST /invitations/accept', {
      readBody: () => ({ secret, name }),
    });
    const { workspace, user, token } = accepted as OutputOf<'POST /invitations/accept'>;
    // A browser gets a session in place of a lasting token.
    await this.store.tokens.revoke(token.id);
    await this.open(reply, workspace, user.id, 'invitation');
    return { workspace, next: safePath(next) };
  }

  @Get('sign-in/oidc')
  @Header('cache-control', 'no-store')
  toProvider(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.redirect(reply, 'unavailable', async (oidc) => {
      const { url, attempt } = await oidc.begin(this.callbackUrl(request));
      const next = safePath((request.query as { next?: unknown }).next);
      writeCookie(reply, this.bot, ATTEMPT, JSON.stringify({ ...attempt, next }));
      return url.href;
    });
  }

  @Get(CALLBACK)
  @Header('cache-control', 'no-store')
  fromProvider(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.redirect(reply, 'failed', async (oidc) => {
      const { data: attempt } = keptAttempt.safeParse(parseJson(readCookie(request, ATTEMPT) ?? ''));
      if (!attempt) throw new Error('The browser began no sign-in in the last ten minutes, at this address');
      writeCookie(reply, this.bot, ATTEMPT, '');
      const callback = new URL(this.callbackUrl(request) + request.url.replace(/^[^?]*/, ''));
      const userId = await memberFor(this.store, oidc.config, await oidc.finish(callback, attempt));
      if (!userId) return failurePage('not_member');
      await this.open(reply, DEFAULT_WORKSPACE, userId, 'oidc');
      return safePath(attempt.next);
    });
  }

  @Post('sign-out')
  @HttpCode(200)
  async signOut(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply) {
    requireSameOrigin(request);
    await this.endSession(request);
    writeCookie(reply, this.bot, SESSION, '');
    return { success: true };
  }

  private async redirect(reply: FastifyReply, onError: SignInError, step: (oidc: OidcClient) => Promise<string>) {
    if (!this.oidc) throw new Refused(404, 'Sign-in by OpenID Connect is not set up: add auth.oidc to agent.json.');
    if (!(await this.mayTry(reply.request))) return void reply.redirect(failurePage('too_many'), 303);
    const target = await step(this.oidc).catch((error: unknown) => {
      const code = (error as { error?: unknown }).error;
      this.log.warn({ error: messageOf(error), code }, 'A sign-in by OpenID Connect failed');
      return failurePage(onError);
    });
    void reply.redirect(target, 303);
  }

  private callbackUrl(request: FastifyRequest): string {
    const site = this.bot.agent.publicUrl ?? `${isHttps(request, this.bot) ? 'https' : 'http'}://${request.host}`;
    return `${site.replace(/\/$/, '')}${API_PATH}/${CALLBACK}`;
  }

  private async readAttempt(request: FastifyRequest) {
    requireSameOrigin(request);
    if (!(await this.mayTry(request))) throw new Refused(429, 'There have been too many attempts. Wait a minute.');
    return parseBody(bodyOf(request), secretBody);
  }

  /** While Redis is away nothing is counted: no secret here can be guessed, and the owner needs the console then. */
  private async mayTry({ ip }: FastifyRequest): Promise<boolean> {
    const attempt = { id: crypto.randomUUID(), writtenAt: Date.now() };
    const counting = this.coordination.rateLimits.countMessage(`sign-in:${ip}`, attempt, ATTEMPTS_PER_MINUTE);
    return (await counting.catch(() => 'within')) === 'within';
  }

  private async open(reply: FastifyReply, workspace: string, userId: string, method: string): Promise<void> {
    const { people, signIns, tokens, audit } = this.store;
    const user = await people.find(workspace, userId);
    if (!user?.role) throw new Refused(403, 'You are no longer a member of this workspace.');
    await signIns.forgetExpiredSessions(userId);
    const expiresAt = new Date(Date.now() + SESSION.seconds * 1000);
    const session = await tokens.issue({
      workspaceId: workspace,
      userId,
      kind: 'session',
      name: `Sign-in by ${method}`,
      expiresAt,
    });
    const actor = { key: `user:${userId}`, name: user.name };
    await audit.record({ workspace, actor, action: 'session.open', subject: session.id, details: { method } });
    await this.endSession(reply.request);
    writeCookie(reply, this.bot, SESSION, session.secret);
  }

  private async endSession(request: FastifyRequest): Promise<void> {
    const session = await sessionOf(request, this.store);
    if (session) await this.store.tokens.revoke(session.tokenId);
  }
}
