import type { JsonObject } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { z } from 'zod';
import { COLUMNS } from '../archive/format.js';
import { ArchiveReader } from '../archive/read.js';
import { linesOf } from '../archive/write.js';
import { forgetCredentials } from '../erasure.js';
import { found } from '../refusals.js';
import { lines, route } from '../route.js';
import { newToken } from '../shapes.js';

export const archiveRoutes = {
  'GET /workspaces/:workspace/export': route({
    summary: 'Get the workspace as one file, with no credential or token',
    access: 'owner',
    answer: lines,
    handle: async ({ store, workspace }) =>
      linesOf(store, found(await store.registry.workspace(workspace.id), 'workspace')),
    audit: ({ workspace }) => ({ action: 'workspace.export', subject: workspace.id }),
  }),

  'POST /imports': route({
    summary: 'Make a workspace from an export, wholly or not at all',
    access: 'operator',
    body: lines,
    answer: z.object({
      workspace: z.string(),
      rows: z.record(z.string(), z.int()),
      token: newToken.optional().describe('For its owner, if it has one'),
    }),
    async handle(call) {
      const { store, workspaces } = call;
      const reader = new ArchiveReader(call.body);
      const { id, name, agent } = await reader.header();
      // Or a credential that a lost database left behind would be sent wherever the file says.
      const beforeCommit = () => forgetCredentials(call, id);
      const workspace = { id, name, agent: agent as JsonObject };
      const rows = await store.archive.write(workspace, COLUMNS, reader.rows(id), beforeCommit);
      if (!rows) throw new Refused(409, `The workspace "${id}" is in use here. An import never merges or replaces.`);
      await workspaces.announce();
      const owner = await store.people.ownerOf(id);
      const token =
        owner && (await store.tokens.issue({ workspaceId: id, userId: owner.id, kind: 'api', name: 'import' }));
      return { workspace: id, rows, token };
    },
    audit: (_, { workspace, rows }) => ({ action: 'workspace.import', subject: workspace, details: rows }),
  }),
};
