import type { Route } from './route.js';
import { approvalRoutes } from './routes/approvals.js';
import { failedRoutes } from './routes/failed.js';
import { overviewRoutes } from './routes/overview.js';
import { searchRoutes } from './routes/search.js';
import { traceRoutes } from './routes/trace.js';
import { agentRoutes } from './routes/agent.js';
import { appRoutes } from './routes/apps.js';
import { archiveRoutes } from './routes/archives.js';
import { auditRoutes } from './routes/audit.js';
import { channelTypeRoutes } from './routes/channel-types.js';
import { connectionRoutes } from './routes/connections.js';
import { conversationRoutes } from './routes/conversations.js';
import { erasureRoutes } from './routes/erasures.js';
import { handoffRoutes } from './routes/handoffs.js';
import { usageRoutes } from './routes/usage.js';
import { invitationRoutes } from './routes/invitations.js';
import { linkRoutes } from './routes/links.js';
import { meRoutes } from './routes/me.js';
import { memberRoutes } from './routes/members.js';
import { messageRoutes } from './routes/messages.js';
import { ticketRoutes } from './routes/tickets.js';
import { tokenRoutes } from './routes/tokens.js';
import { workspaceRoutes } from './routes/workspaces.js';

export const API_PATH = '/console/api';

/** Every route of the admin API, by method and path. */
export const ROUTES = {
  ...meRoutes,
  ...workspaceRoutes,
  ...archiveRoutes,
  ...agentRoutes,
  ...memberRoutes,
  ...invitationRoutes,
  ...tokenRoutes,
  ...messageRoutes,
  ...linkRoutes,
  ...channelTypeRoutes,
  ...connectionRoutes,
  ...appRoutes,
  ...conversationRoutes,
  ...ticketRoutes,
  ...handoffRoutes,
  ...usageRoutes,
  ...erasureRoutes,
  ...overviewRoutes,
  ...searchRoutes,
  ...approvalRoutes,
  ...traceRoutes,
  ...failedRoutes,
  ...auditRoutes,
};

export type RouteKey = keyof typeof ROUTES;

export interface ListedRoute extends Route {
  key: RouteKey;
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
}

export const ROUTE_LIST = Object.entries(ROUTES).map(([key, declared]) => {
  const [method, path] = key.split(' ');
  return { ...declared, key, method, path } as ListedRoute;
});
