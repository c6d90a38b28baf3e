import { type Envelope, localNameOf, parseJson } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { FAILED_KINDS, type FailedItem, type FailedKind } from '@gatehouse/store';
import { z } from 'zod';
import { found } from '../refusals.js';
import { route, type Services } from '../route.js';
import { done, DONE, id, pageOf, paging, time } from '../shapes.js';

const PUBLISH_PATIENCE_MS = 5000;
const params = z.object({ id });
const kind = z.enum(FAILED_KINDS);
const routable = z.looseObject({ id, threadId: id });

const item = z.object({
  id,
  kind,
  connection: z.string().transform(localNameOf).pipe(z.string()).nullable(),
  conversation: id.nullable(),
  message: id.nullable(),
  text: z.string().describe('Its start'),
  reason: z.string(),
  failedAt: time,
  canRetry: z.boolean(),
});

const RETRY: Record<FailedKind, (services: Services, item: FailedItem) => Promise<void>> = {
  async turn({ store, coordination }, { id, conversation }) {
    found(await store.failedWork.retryTurn(id), 'failed work');
    coordination.turnQueue.wake(conversation as string);
  },

  async delivery({ store, bus }, { id }) {
    const { connection, threadId } = found(await store.failedWork.retryDelivery(id), 'failed work');
    bus.wakeEgress(connection, threadId);
  },

  async event({ store, bus }, event) {
    const { data } = routable.safeParse(parseJson(await store.failedWork.payloadOf(event.id)));
    if (!data) throw new Refused(409, 'This event is too damaged to be tried again. Drop it.');
    await store.failedWork.forgetStandIn(data.id);
    // With a new time it is a new row if it is set aside again, which the next line cannot remove.
    await bus.publish([{ ...data, receivedAt: Date.now() } as unknown as Envelope], PUBLISH_PATIENCE_MS);
    await store.failedWork.drop(event);
  },
};

export const failedRoutes = {
  'GET /workspaces/:workspace/failed': route({
    summary: 'List failed turns, failed deliveries or set-aside events, newest first',
    access: 'guest',
    query: paging.extend({ kind: kind.default('turn') }),
    answer: pageOf(item),
    handle: ({ store, workspace, query }) => store.failedWork.list(workspace.id, query.kind, query),
  }),

  'POST /workspaces/:workspace/failed/:id/retry': route({
    summary: 'Try failed work again, after all that waits in its thread',
    access: 'admin',
    params,
    answer: done,
    async handle(call) {
      const failed = found(await call.store.failedWork.find(call.workspace.id, call.params.id), 'failed work');
      if (!failed.canRetry)
        throw new Refused(409, 'There is nowhere to send the answer. Whoever asked must ask again.');
      await RETRY[failed.kind](call, failed);
      return DONE;
    },
    audit: ({ params }) => ({ action: 'failed.retry', subject: params.id }),
  }),

  'DELETE /workspaces/:workspace/failed/:id': route({
    summary: 'Take failed work off the list',
    access: 'admin',
    params,
    answer: done,
    async handle({ store: { failedWork }, workspace, params }) {
      await failedWork.drop(found(await failedWork.find(workspace.id, params.id), 'failed work'));
      return DONE;
    },
    audit: ({ params }) => ({ action: 'failed.drop', subject: params.id }),
  }),
};
