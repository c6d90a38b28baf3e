import { DEFAULT_WORKSPACE, isAtLeast, messageOf, toCleanJson, WORKSPACE_ID } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { countCall, type Workspace } from '@gatehouse/workspaces';
import type { InputOf, OutputOf } from './client-types.js';
import { actorOf, isOperator, type Principal, roleOf } from './principal.js';
import { found, valid } from './refusals.js';
import { lines, nothing, type Route, type Services } from './route.js';
import { type RouteKey, ROUTES } from './table.js';

export interface AdminRequest {
  workspace?: string;
  params?: unknown;
  query?: unknown;
  /** Called only once the principal has been let in. */
  readBody(): unknown;
}

const storable = (value: unknown = {}): unknown => JSON.parse(toCleanJson(value));

/** The one way into a route, for the API and the commands alike: limits, access, validation, the handler, audit. */
export class Admin {
  constructor(private readonly services: Services) {}

  call<Key extends RouteKey>(principal: Principal, key: Key, input: InputOf<Key>): Promise<OutputOf<Key>> {
    const { body, ...request } = input as Omit<AdminRequest, 'readBody'> & { body?: unknown };
    return this.serve(principal, key, { ...request, readBody: () => body }) as Promise<OutputOf<Key>>;
  }

  async serve(principal: Principal | undefined, key: RouteKey, request: AdminRequest): Promise<unknown> {
    const route = ROUTES[key] as Route;
    const workspace = await this.admit(principal, key, request.workspace);
    const sent = route.body && request.readBody();
    const given = route.body === lines ? sent : storable(sent);
    const call = {
      ...this.services,
      principal,
      workspace,
      params: valid(route.params ?? nothing, storable(request.params)),
      query: valid(route.query ?? nothing, storable(request.query)),
      body: valid(route.body ?? nothing, given),
      given,
    };
    const answer = route.answer.parse(await route.handle(call));

    const entry = route.audit?.(call, answer);
    const actor = entry?.actor ?? (principal && actorOf(principal));
    // What the operator does to workspaces must outlast them.
    const trail = route.access === 'operator' ? DEFAULT_WORKSPACE : workspace.id;
    if (entry && actor) await this.services.store.audit.record({ workspace: trail, ...entry, actor });
    return answer;
  }

  /** Counts a user's call, wherever it is made. While Redis is away, nothing is counted. */
  async count({ user }: Principal, isChange: boolean): Promise<void> {
    if (!user) return;
    const { coordination, workspaces, log } = this.services;
    const use = await countCall(coordination, workspaces.folder.bot.agent.limits, user.id, { isChange }).catch(
      (error: unknown) => log.warnSparingly({ error: messageOf(error) }, 'Redis did not count a call'),
    );
    if (use && use !== 'within')
      throw new Refused(429, 'You have made too many calls or changes. Wait a minute.', { 'retry-after': '60' });
  }

  private async admit(principal: Principal | undefined, key: RouteKey, named?: string): Promise<Workspace> {
    const { workspaces } = this.services;
    const { access } = ROUTES[key] as Route;
    if (access === 'public') return workspaces.folder;
    if (!principal)
      throw new Refused(401, 'Send a token as "Authorization: Bearer <token>" or "X-API-Key: <token>".', {
        'www-authenticate': 'Bearer',
      });
    await this.count(principal, !key.startsWith('GET '));

    const own = principal.user ? principal.workspace : undefined;
    const id = named ?? own ?? DEFAULT_WORKSPACE;
    const operates = access === 'operator' && isOperator(principal);
    // An outsider cannot tell a workspace from none.
    found(WORKSPACE_ID.test(id) && (operates || id === (own ?? id)), 'workspace');
    // A change that another replica made a moment ago shows here too.
    await workspaces.refresh();
    const workspace = found(await workspaces.get(id), 'workspace');

    if (access === 'operator') {
      if (!operates) throw new Refused(403, `Only the owner of the workspace "${DEFAULT_WORKSPACE}" may do this.`);
    } else if (!isAtLeast(roleOf(principal), access)) {
      throw new Refused(403, `This needs the role ${access}, and yours is ${roleOf(principal)}.`);
    }
    return workspace;
  }
}
