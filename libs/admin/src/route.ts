import type { Bus } from '@gatehouse/bus';
import type { Coordination } from '@gatehouse/coordination';
import type { Role } from '@gatehouse/core';
import type { AuditEntry, Store } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';
import type { Workspace, Workspaces } from '@gatehouse/workspaces';
import { z } from 'zod';
import type { Principal } from './principal.js';

/** The least role in the route's workspace, the deployment's operator, or anyone. */
export type Access = Role | 'operator' | 'public';

export interface Services {
  store: Store;
  bus: Bus;
  coordination: Coordination;
  workspaces: Workspaces;
  log: Logger;
}

/** As a body or an answer: a stream of JSON lines. */
export const lines = z.custom<AsyncIterable<string | Uint8Array>>();

export const nothing = z.strictObject({});
export type Nothing = typeof nothing;

export interface Call<Params = unknown, Query = unknown, Body = unknown, Who = Principal> extends Services {
  principal: Who;
  /** The one in the path, or else the principal's own. */
  workspace: Workspace;
  params: z.output<Params>;
  query: z.output<Query>;
  body: z.output<Body>;
  /** The body, valid and as it was sent: with no default filled in. */
  given: z.input<Body>;
}

/** Unless it says otherwise, the principal did it in the call's workspace. */
type Audited = Omit<AuditEntry, 'workspace' | 'actor'> & Partial<AuditEntry>;

type CallOf<May, Params, Query, Body> = Call<Params, Query, Body, May extends 'public' ? undefined : Principal>;

export interface Route<
  May extends Access = Access,
  Params extends z.ZodObject = z.ZodObject,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Answer extends z.ZodType = z.ZodType,
> {
  summary: string;
  access: May;
  /** Those of the path, besides `workspace`. */
  params?: Params;
  query?: Query;
  body?: Body;
  /** What the handler gives passes through this, so no field leaves that is not declared. */
  answer: Answer;
  handle(call: CallOf<May, Params, Query, Body>): NoInfer<z.input<Answer> | Promise<z.input<Answer>>>;
  /** Every route that changes something has one. It is recorded once the handler has succeeded. */
  audit?(call: CallOf<May, Params, Query, Body>, answer: z.output<Answer>): Audited;
}

export function route<
  May extends Access,
  Answer extends z.ZodType,
  Params extends z.ZodObject = Nothing,
  Query extends z.ZodObject = Nothing,
  Body extends z.ZodType = Nothing,
>(declared: Route<May, Params, Query, Body, Answer>): Route<May, Params, Query, Body, Answer> {
  return declared;
}
