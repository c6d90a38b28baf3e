import {
  type FakeTwilio,
  type FakeWhatsApp,
  samplePng,
  startFakeTwilio,
  startFakeWhatsApp,
  until,
} from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  type AdministeredBot,
  closedAtEnd,
  dumpOf,
  jsonOf,
  MOCK,
  mockThread,
  openTo,
  peopleOf,
  pointAt,
  startAdministeredBot,
  tell,
  textsIn,
  textsUpTo,
  toolFile,
} from './support/index.js';

const MARK = 'xylophonist';
let started: AdministeredBot;
let whatsapp: FakeWhatsApp;
let sms: FakeTwilio;

beforeAll(async () => {
  [whatsapp, sms] = [await closedAtEnd(startFakeWhatsApp()), await closedAtEnd(startFakeTwilio())];
  const staff = { connection: 'chat', chat: 'staff' };
  started = await startAdministeredBot(
    {
      'gateways/whatsapp.json': openTo(whatsapp, { liveReplies: false }),
      'gateways/sms.json': openTo(sms),
      'gateways/chat.json': openTo(MOCK),
      ...toolFile('refund'),
    },
    { ...whatsapp.env, ...sms.env },
    { approvals: { refund: { approvers: ['role:admin'], sendTo: staff } }, handoff: { sendTo: staff } },
  );
  pointAt(started.bot, whatsapp, 'whatsapp');
  pointAt(started.bot, sms, 'sms');
});

const erase = (person: string, dryRun = false) => started.owner.call('POST', 'erasures', { person, dryRun });
const storedFiles = async () =>
  (await (await started.deployment.bus()).manager.streams.info('OBJ_gatehouse-files')).state.messages;

it('leaves nothing of a customer in any table or among the files, and all of everyone else', async () => {
  const { model, deployment, owner } = started;
  await tell(whatsapp, { thread: 2, text: 'a bystander' });
  model.on(`refund ${MARK}`, { toolCalls: [{ name: 'refund', arguments: { amount: 1, note: MARK } }] });
  const first = whatsapp.say({ thread: 1, text: `refund ${MARK}` });
  await first.accepted();
  await tell(
    whatsapp,
    { thread: 1, text: `see ${MARK}`, file: samplePng },
    { thread: 1, text: `/ticket ${MARK} | ${MARK}` },
  );
  await deployment.settled();
  const { id } = await owner.conversationTitled(`refund ${MARK}`);
  await owner.ok('POST', `conversations/${id}/pause`, { reason: MARK });
  await tell(whatsapp, { thread: 1, text: `paused ${MARK}` });
  await until(() => deployment.count('handoffs WHERE called'));
  await owner.ok('POST', `conversations/${id}/messages`, { text: `staff ${MARK}` });
  await deployment.settled();
  await owner.ok('POST', `conversations/${id}/resume`, {});
  const held = model.hold(`running ${MARK}`);
  await tell(whatsapp, { thread: 1, text: `running ${MARK}` }, { thread: 1, text: `queued ${MARK}` });
  await held.reached();
  const damaged = `{"connection":"whatsapp","event":{"sender":{"id":"${whatsapp.senderId(1)}"},"text":"${MARK}`;
  await deployment.sql(
    `INSERT INTO set_aside_events (id, workspace_id, payload, reason) VALUES (gen_random_uuid(), 'default', $1, '')`,
    Buffer.from(damaged),
  );
  await until(() => deployment.count('search_entries WHERE words::text LIKE $1', `%${MARK}%`));
  await deployment.stored();
  const sent = whatsapp.shown(1).length;

  const { erased } = (await erase(whatsapp.phone(1), true)).body;
  expect(erased).toMatchObject({
    conversations: 1,
    messages: 7,
    approvals: 1,
    tickets: 1,
    files: 1,
    setAside: 1,
    notes: 2,
  });
  expect(await storedFiles()).toBeGreaterThan(0);
  expect((await jsonOf(deployment, 'erase', whatsapp.phone(1))).erased).toEqual(erased);
  held.release();
  await deployment.settled();

  const dump = await dumpOf(deployment);
  for (const trace of [
    MARK,
    Buffer.from(MARK).toString('hex'),
    whatsapp.senderId(1),
    whatsapp.phone(1).slice(1),
    'Person 1',
  ])
    expect(dump).not.toContain(trace);
  expect([await storedFiles(), whatsapp.shown(1).length]).toEqual([0, sent]);
  for (const kept of ['re a bystander', `person:${whatsapp.phone(2)}`]) expect(dump).toContain(kept);

  // The platform delivers an erased message again.
  await first.accepted();
  await tell(whatsapp, { thread: 1, text: 'anew' });
  await textsUpTo(whatsapp, 1, 're anew');
  expect(model.shownWith('anew')).toEqual(['user: anew']);
});

it('keeps an SMS opt-out, and nothing else about the number', async () => {
  const { deployment } = started;
  await tell(sms, { thread: 5, text: 'hello' });
  await textsUpTo(sms, 5, 're hello');
  await tell(sms, ...['START', 'STOP'].map((text) => ({ thread: 5, text })));
  await deployment.settled();
  await erase(`sms:${sms.senderId(5)}`);

  expect((await dumpOf(deployment)).split(sms.senderId(5))).toEqual([
    expect.stringMatching(/opt-out:$/),
    expect.any(String),
  ]);
  await tell(sms, { thread: 5, text: 'ignored' });
  await deployment.settled();
  expect(textsIn(sms, 5)).toEqual(['re hello']);
});

it("follows a member to their accounts, and leaves others' conversations standing", async () => {
  const { deployment, owner, bot } = started;
  const member = await owner.invite('member', { name: 'Zebulon', email: 'z@example.com' });
  await (await peopleOf(deployment)).link(member.userId, sms, { thread: 6 });
  const customer = mockThread(bot, 'chat', 'theirs');
  await customer.say('mine');
  await customer.repliesUpTo('re mine');
  await member.ok('POST', `conversations/${(await owner.conversationTitled('mine')).id}/messages`, { text: MARK });
  await deployment.settled();

  expect((await erase('z@example.com')).body.erased).toMatchObject({ members: 1, links: 1, conversations: 1 });
  const dump = await dumpOf(deployment);
  for (const trace of [MARK, 'Zebulon', 'z@example.com', sms.senderId(6)]) expect(dump).not.toContain(trace);
  expect(await customer.replies()).toEqual(['re mine']);
  expect((await member.call('GET', '/me')).status).toBe(401);
});

it('refuses the owner, and an id that could be anyone', async () => {
  expect([(await erase(`user:${started.owner.userId}`)).status, (await erase('12345')).status]).toEqual([409, 400]);
});
