import { addressSchema } from '@gatehouse/config';
import { fullNameOf } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { outreachTo, reachOut, resolveAddress } from '@gatehouse/workspaces';
import { z } from 'zod';
import { actorOf } from '../principal.js';
import { route } from '../route.js';
import { id } from '../shapes.js';

export const messageRoutes = {
  'POST /workspaces/:workspace/messages': route({
    summary: "Send a text to a chat as the agent's own words. With the same idempotencyKey it is sent once",
    access: 'admin',
    body: z.strictObject({
      to: addressSchema,
      text: z.string().regex(/\S/, 'must not be empty').max(1_000_000),
      idempotencyKey: z.string().min(1).max(256).optional(),
    }),
    answer: z.object({ id, conversation: id }),
    async handle({
      store,
      bus,
      workspaces: { connections },
      workspace,
      principal,
      body: { to, text, idempotencyKey },
    }) {
      const address = to === 'owner' ? to : { ...to, connection: fullNameOf(workspace.id, to.connection) };
      const place = await resolveAddress({ connections, store }, workspace.id, address);
      const { key: actor, name } = actorOf(principal);
      const outreach = {
        kind: 'say',
        key: idempotencyKey ?? crypto.randomUUID(),
        text,
        sender: { id: actor, name },
      } as const;
      if (await store.messages.differs(outreachTo(place, outreach).id, place.threadId, text)) {
        throw new Refused(409, 'This idempotencyKey has been used for another message.');
      }
      return { id: await reachOut(bus, place, outreach), conversation: place.threadId };
    },
    audit: (_, { id: subject, conversation }) => ({ action: 'message.send', subject, details: { conversation } }),
  }),
};
