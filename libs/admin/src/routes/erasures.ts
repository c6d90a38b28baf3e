import { partsOf } from '@gatehouse/config';
import { fullNameOf, workspaceOf } from '@gatehouse/core';
import { Files } from '@gatehouse/files';
import { Refused } from '@gatehouse/routes';
import { erase, type Sought } from '@gatehouse/store';
import { z } from 'zod';
import { type Call, route } from '../route.js';

const STORE_PATIENCE_MS = 10_000;
const FORMS = 'Write "<connection>:<sender id>", "user:<id or email>", an email address, or a phone number with its +.';
// Any other bare id could be two people on two platforms.
const SAME_EVERYWHERE = /^(\+\d{6,15}|[^\s:@]+@[^\s:@]+)$/;

const count = z.int();
const erased = z.object({
  conversations: count,
  messages: count,
  turns: count,
  deliveries: count,
  approvals: count,
  tickets: count,
  files: count,
  setAside: count,
  notes: count,
  links: count,
  members: count,
  auditEntries: count,
});

function soughtBy({ workspace, workspaces }: Pick<Call, 'workspace' | 'workspaces'>, person: string): Sought {
  const places = workspaces.connections
    .all()
    .filter(({ name }) => workspaceOf(name) === workspace.id)
    .map(({ name, config: { realm, channelType } }) => ({
      connection: name,
      // The ids that a program sends are its own labels, and mean nothing on another connection.
      realm: channelType.descriptor.trustsSecretHolder ? `@${name}` : realm,
      personalNotes: channelType.descriptor.personalNotes ?? [],
    }));
  const sought = { workspace: workspace.id, places };
  if (SAME_EVERYWHERE.test(person)) {
    const everywhere = [...places.map(({ connection }) => connection), ...workspace.bot.exposures.keys()];
    return { ...sought, user: person, names: everywhere.map((connection) => ({ connection, name: person })) };
  }
  if (!/^[\w.@-]+:\S/.test(person)) throw new Refused(400, `This names no person. ${FORMS}`);
  // The connection need not exist any more.
  const [where, name] = partsOf(person);
  if (where === 'user') return { ...sought, user: name, names: [] };
  return { ...sought, names: [{ connection: fullNameOf(workspace.id, where), name }] };
}

export const erasureRoutes = {
  'POST /workspaces/:workspace/erasures': route({
    summary: 'Forget a person, with all that they wrote and all that followed from it',
    access: 'admin',
    body: z.strictObject({
      person: z.string().trim().min(1).max(500).describe(FORMS),
      dryRun: z.boolean().default(false).describe('Count, and change nothing'),
    }),
    answer: z.object({ dryRun: z.boolean(), erased }),
    async handle(call) {
      const { store, bus, workspace, body } = call;
      const { dryRun } = body;
      const sought = soughtBy(call, body.person);
      // What they wrote a moment ago must not arrive afterwards.
      if (!dryRun && !(await bus.caughtUp(STORE_PATIENCE_MS)))
        throw new Refused(
          503,
          'Messages still wait to be stored, so nothing was erased. See that an orchestrator runs, and try again.',
        );
      const files = new Files(bus, workspace.bot.agent);
      const counts = await erase(store.database, sought, {
        dryRun,
        allow({ users }) {
          if (users.some(({ role }) => role === 'owner'))
            throw new Refused(409, 'This is the owner. Make someone else the owner first.');
        },
        removeFiles: async (of) => (dryRun ? (await files.findAllOf(of)).length : files.removeAllOf(of)),
        stopTurn: (id) => bus.interrupts.send(id),
      });
      return { dryRun, erased: counts };
    },
    // The trail does not say who it was.
    audit: (_, { dryRun, erased }) => ({
      action: dryRun ? 'person.count' : 'person.erase',
      subject: '(erased)',
      details: erased,
    }),
  }),
};
