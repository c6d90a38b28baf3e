import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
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

it("imports no turn, delivery or ticket that points at another workspace's rows", async () => {
  const at = new Date().toISOString();
  function importing(point: { merged_into?: string; message_id?: string; thread_id?: string } = {}) {
    const [workspace, thread_id, id] = [randomUUID(), randomUUID(), randomUUID()];
    const connection = `${workspace}~app`;
    const { merged_into = null, message_id = id } = point;
    const rows = {
      threads: { id: thread_id, connection, key: 'a', is_group: false },
      messages: {
        id,
        thread_id,
        connection,
        platform_id: '1',
        sender: {},
        in_group: false,
        text: 'a',
        outcome: 'accepted',
        received_at: at,
      },
      turns: { id, thread_id, sender_id: 'a', state: 'merged', merged_into },
      deliveries: { id, thread_id, message_id, connection, kind: 'reply', text: 'a', state: 'sent' },
      tickets: {
        id,
        number: 1,
        title: 'a',
        description: '',
        reporter: 'a',
        reporter_name: 'a',
        thread_id: point.thread_id,
      },
    };
    const columns = Object.fromEntries(Object.entries(rows).map(([table, row]) => [table, Object.keys(row)]));
    const lines = Readable.from(Object.entries(rows).map(([table, row]) => ({ table, row })));
    const done = store.archive.write({ id: workspace, name: 'a', agent: {} }, columns as never, lines, async () => {});
    return { id, thread_id, done };
  }
  const other = importing({ merged_into: randomUUID() });
  expect(await other.done).toMatchObject({ turns: 1 });

  for (const point of [{ merged_into: other.id }, { message_id: other.id }, { thread_id: other.thread_id }])
    await expect(importing(point).done).rejects.toThrow('in another workspace');
});
