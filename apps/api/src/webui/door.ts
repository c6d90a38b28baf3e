import { randomBytes, randomUUID } from 'node:crypto';
import { fastifyCookie } from '@fastify/cookie';
import type { Desk } from '@gatehouse/approvals';
import type { ExposureConfig, WebUser } from '@gatehouse/config';
import type { Coordination } from '@gatehouse/coordination';
import { derivedId, isAtLeast, type Sender } from '@gatehouse/core';
import { checkHost, Refused } from '@gatehouse/routes';
import { hashOfSecret, type WebOwner } from '@gatehouse/store';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { principalOf } from '../admin/principal-of.js';
import { isHttps } from '../console/session.js';
import { hasKey } from '../exposure-key.js';
import { refuseOtherSites } from '../pages/same-site.js';
import { isPasswordOf } from './passwords.js';

const DAY_SECONDS = 86_400;
const LIFETIME_SECONDS = { visitor: 365 * DAY_SECONDS, session: 30 * DAY_SECONDS };
const ATTEMPTS = { forUser: 10, forAddress: 100, windowMs: 5 * 60_000 };

const CLOSED = {
  key: 'Send the key, or a workspace token, as "X-API-Key: <key>".',
  password: 'Sign in first.',
  member: 'This chat is for members of the workspace. Sign in, or send a token as "X-API-Key: <token>".',
};

export interface Visitor extends WebOwner {
  /** A `guest` is anyone at all, on a public page. */
  kind: 'member' | 'user' | 'keyHolder' | 'guest';
  sender: Sender;
}

type Cookie = keyof typeof LIFETIME_SECONDS;
type Need = keyof typeof CLOSED;

const newSecret = () => randomBytes(32).toString('base64url');

/** Decides who is at one web chat. Nothing that a request says of itself counts, but its credentials. */
export class Door {
  constructor(
    private readonly exposure: ExposureConfig,
    private readonly desk: Desk,
    private readonly rateLimits: Coordination['rateLimits'],
  ) {}

  async admit(request: FastifyRequest, reply: FastifyReply): Promise<Visitor> {
    const found = await this.identify(request, reply);
    if (typeof found === 'string') throw new Refused(401, CLOSED[found]);
    return found;
  }

  /** Who it is, or else what they must show. A program that holds the key needs no cookie; `isBrowser` gets one. */
  async identify(request: FastifyRequest, reply: FastifyReply, isBrowser = false): Promise<Visitor | Need> {
    checkHost(this.exposure, request);
    refuseOtherSites(request);
    reply.header('cache-control', 'no-store');
    const { exposure } = this;
    const as = (kind: Visitor['kind'], owner: string, sender: Omit<Sender, 'id'>): Visitor => ({
      kind,
      connection: exposure.name,
      owner,
      sender: { id: owner, ...sender },
    });

    const member = await this.memberIn(request);
    if (member) return as('member', `user:${member.id}`, { name: member.name, user: member });
    if (exposure.apiKey && !hasKey(exposure, request)) return 'key';
    if (exposure.webui?.users) {
      const session = this.sessionIn(request);
      if (!session || !(await this.desk.store.webSessions.isOpen(session.hash))) return 'password';
      return as('user', `account:${session.user.username}`, { name: session.user.displayName });
    }
    if (!exposure.apiKey && !exposure.public) return 'member';

    let secret = this.read(request, 'visitor');
    // Set again at each visit, so that it lasts for as long as it is used.
    if (isBrowser || (!secret && exposure.public)) this.write(request, reply, 'visitor', (secret ||= newSecret()));
    const owner = secret ? `visitor:${derivedId('visitor', secret)}` : 'key';
    return as(exposure.public ? 'guest' : 'keyHolder', owner, { name: 'Visitor' });
  }

  async signIn(request: FastifyRequest, reply: FastifyReply, username: string, password: string): Promise<void> {
    refuseOtherSites(request);
    if (this.exposure.apiKey && !hasKey(this.exposure, request)) throw new Refused(401, CLOSED.key);
    const name = username.trim().toLowerCase();
    await this.countAttempt(`address:${request.ip}`, ATTEMPTS.forAddress);
    await this.countAttempt(`user:${hashOfSecret(name)}`, ATTEMPTS.forUser);
    const user = this.userNamed(name);
    if (!(await isPasswordOf(user, password)) || !user)
      throw new Refused(401, 'The username or the password is wrong.');
    const secret = `${user.username}:${newSecret()}`;
    const expiresAt = new Date(Date.now() + LIFETIME_SECONDS.session * 1000);
    await this.desk.store.webSessions.open(this.hashOf(secret, user), expiresAt);
    this.write(request, reply, 'session', secret);
  }

  async signOut(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    refuseOtherSites(request);
    const session = this.sessionIn(request);
    if (session) await this.desk.store.webSessions.close(session.hash);
    this.write(request, reply, 'session', '');
  }

  private async memberIn(request: FastifyRequest) {
    const { store, bot } = this.desk;
    const bearer = await principalOf(request, store);
    return bearer?.workspace === bot.workspace && isAtLeast(bearer.user.role, 'member') ? bearer.user : undefined;
  }

  private async countAttempt(who: string, limit: number): Promise<void> {
    const attempt = { id: randomUUID(), writtenAt: Date.now() };
    const use = await this.rateLimits.countMessage(
      `sign-in:${this.exposure.name}:${who}`,
      attempt,
      limit,
      ATTEMPTS.windowMs,
    );
    if (use !== 'within') throw new Refused(429, 'There have been too many attempts. Try again in five minutes.');
  }

  private userNamed(name: string | undefined): WebUser | undefined {
    return this.exposure.webui?.users?.find(({ username }) => username === name);
  }

  private sessionIn(request: FastifyRequest) {
    const secret = this.read(request, 'session');
    const user = this.userNamed(secret?.split(':')[0]);
    return secret && user ? { user, hash: this.hashOf(secret, user) } : undefined;
  }

  private hashOf(secret: string, { password, passwordHash }: WebUser): string {
    return hashOfSecret(JSON.stringify([this.exposure.name, secret, passwordHash ?? password?.read()]));
  }

  /** One page's path may lie under another's, so each has names of its own. */
  private nameOf(cookie: Cookie): string {
    return `gatehouse_${encodeURIComponent(this.exposure.name)}_chat_${cookie}`;
  }

  private read({ headers }: FastifyRequest, cookie: Cookie): string | undefined {
    return fastifyCookie.parse(headers.cookie ?? '')[this.nameOf(cookie)];
  }

  private write(request: FastifyRequest, reply: FastifyReply, cookie: Cookie, value: string): void {
    const line = fastifyCookie.serialize(this.nameOf(cookie), value, {
      path: this.exposure.path,
      httpOnly: true,
      sameSite: 'strict',
      secure: isHttps(request, this.desk.bot),
      maxAge: value ? LIFETIME_SECONDS[cookie] : 0,
    });
    // On the raw response, since a stream of events bypasses Fastify's headers.
    reply.raw.setHeader('set-cookie', line);
  }
}
