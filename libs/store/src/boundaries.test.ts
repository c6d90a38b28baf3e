import { randomUUID } from 'node:crypto';
import { beforeAll, expect, it } from '@jest/globals';
import { closedAtEnd, silentLog, startServer } from '../../../test/support/index.js';
import { Database } from './database.js';
import { migrate } from './migrations.js';
import { Store } from './store.js';

let store: Store;

beforeAll(async () => {
  store = new Store(await closedAtEnd(new Database(await startServer('database'), silentLog)));
  await migrate(store.database);
});

async function newWorkspace(): Promise<string> {
  const id = randomUUID();
  await store.tenants.create({ id, name: id, granted: {}, owner: { name: 'Owner' } });
  return id;
}

it('sets a damaged event aside in the workspace that it still names', async () => {
  const id = await newWorkspace();
  await store.messages.setAside(`{"workspace":"${id}","conn`, 'cut short');
  await store.messages.setAside(`{"workspace":"${id}","connection":7}`, 'no connection');
  await store.messages.setAside(`{"connection":"${id}~app"}`, 'no workspace');
  await store.messages.setAside('{"work', 'neither');

  const reasonsIn = async (workspace: string) =>
    (await store.failedWork.list(workspace, 'event', { limit: 10 })).items.map(({ reason }) => reason).toSorted();
  expect(await reasonsIn(id)).toEqual(['cut short', 'no connection', 'no workspace']);
  expect(await reasonsIn('default')).toEqual(['neither']);
});

it("ends a workspace's unused sign-in links when it changes hands or is closed, and no other's", async () => {
  const [handed, closed, other] = [await newWorkspace(), await newWorkspace(), await newWorkspace()];
  const expiresAt = new Date(Date.now() + 3_600_000);
  const links = await Promise.all(
    [handed, closed, other].map((workspaceId) => store.signIns.issueLink({ workspaceId, name: 'Owner', expiresAt })),
  );

  await store.members.transfer(handed, (await store.members.add(handed, { name: 'Heir', role: 'member' }))!);
  await store.tenants.close(closed);

  const used = await Promise.all(links.map((link) => store.signIns.useLink(link)));
  expect(used.map((link) => link?.workspace)).toEqual([undefined, undefined, other]);
});

it('no longer counts someone as lapsed, whom their groups would bring back, once they are removed', async () => {
  const workspaceId = await newWorkspace();
  const userId = (await store.members.add(workspaceId, { name: 'Member', role: 'member' }))!;
  const who = { workspaceId, issuer: 'https://id.example.com', subject: 'a' };
  await store.signIns.bind(who, userId);
  await store.signIns.setStanding(who, 'lapsed');

  await store.members.change(workspaceId, userId, { role: null });

  expect(await store.signIns.identify(who)).toEqual({ userId, standing: 'own' });
});
