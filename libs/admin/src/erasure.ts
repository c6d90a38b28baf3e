import { workspaceOf } from '@gatehouse/core';
import { attachmentId, Files } from '@gatehouse/files';
import type { Services } from './route.js';

/** Removes a workspace's entries from the vault, also those that no connection names any more. */
export async function forgetCredentials({ workspaces: { vault } }: Services, workspace: string): Promise<void> {
  for (const name of await vault.names()) if (workspaceOf(name) === workspace) await vault.delete(name);
}

async function deleteFiles({ store, bus, workspaces }: Services, workspace: string): Promise<void> {
  const files = new Files(bus, workspaces.folder.bot.agent);
  const { attached, given } = await store.tenants.filesOf(workspace);
  for (const id of [...attached.map(({ id, index }) => attachmentId(id, index)), ...given]) await files.delete(id);
}

/** The workspace's own row goes last, so a deletion that was cut short can be asked for again. */
export async function eraseWorkspace(services: Services, id: string): Promise<void> {
  const { store, workspaces } = services;
  await store.tenants.close(id);
  await workspaces.announce();
  await forgetCredentials(services, id);
  await deleteFiles(services, id);
  await store.tenants.erase(id);
  await workspaces.announce();
}
