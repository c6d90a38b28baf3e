import { DECISIONS, type Role } from '@gatehouse/core';
import { type FakePlatform, startFakeSlack, startFakeTelegram, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  answerTo,
  closedAtEnd,
  type Deployment,
  openTo,
  type People,
  peopleOf,
  runRecordsIn,
  runsIn,
  someone,
  startBot,
  startObedientModel,
  textsIn,
  toolFile,
} from './support/index.js';

const NAMED = someone();

let slack: FakePlatform;
let telegram: FakePlatform;
let deployment: Deployment;
let people: People;

beforeAll(async () => {
  [slack, telegram] = [await closedAtEnd(startFakeSlack()), await closedAtEnd(startFakeTelegram())];
  const approvals = {
    refund: { decisions: DECISIONS },
    payout: { approvers: ['role:member'], quorum: 2 },
    audited: { approvers: ['role:member'], notRequester: true },
    signed: { approvers: ['user:Signer@example.org', `telegram:${telegram.senderId(NAMED.from)}`] },
  };
  ({ deployment } = await startBot(
    {
      'agent.json': agentOn(await startObedientModel(), { approvals, groups: { admins: ['role:admin'] } }),
      'gateways/slack.json': openTo(slack, { liveReplies: false }),
      'gateways/telegram.json': openTo(telegram, { liveReplies: false }),
      ...Object.assign({}, ...['note', ...Object.keys(approvals)].map((name) => toolFile(name))),
    },
    { ...slack.env, ...telegram.env },
  ));
  people = await peopleOf(deployment);
  await answerTo(slack, { ...someone(), text: '/help' });
});

/** With an account on both platforms. */
async function member(role: Role = 'member', email?: string, where = someone()) {
  const id = await people.add(`User${where.from}`, role, email);
  for (const platform of [slack, telegram]) await people.link(id, platform, where);
  return { ...where, id };
}

type Where = ReturnType<typeof someone>;

async function ask(platform: FakePlatform, where: Where, text: string): Promise<string> {
  await answerTo(platform, { ...where, text });
  return (await deployment.sql('SELECT code FROM approvals ORDER BY asked_at DESC LIMIT 1'))[0].code;
}

const approve = (platform: FakePlatform, where: Where, code: string) =>
  answerTo(platform, { ...where, text: `approve ${code}` });
const ran = (run: string) => until(() => runRecordsIn(deployment.folder).find((each) => each.run === run));

it('gives tools the same person and groups from every platform', async () => {
  const admin = await member('admin', 'admin@example.org');
  await answerTo(slack, { ...admin, text: 'note 1' });
  await answerTo(telegram, { ...admin, text: 'note 2' });

  const person = { id: admin.id, name: `User${admin.from}`, email: 'admin@example.org', role: 'admin' };
  for (const run of ['note 1', 'note 2'])
    expect((await ran(run)).context).toMatchObject({ person, groups: ['admins'] });
});

it('holds a grant for its person on every platform, and for nobody else', async () => {
  const [one, other] = [await member(), await member()];
  await ask(slack, one, 'refund 1');
  await answerTo(slack, { ...one, text: 'approve always' });

  expect(await answerTo(telegram, { ...one, text: 'refund 2' })).toBe('results: did refund 2');
  expect(await answerTo(telegram, { ...other, text: 'refund 3' })).toMatch(/Approval needed/);
});

it('counts one vote for a person with two accounts', async () => {
  const [one, other] = [await member(), await member()];
  const code = await ask(slack, one, 'payout 1');

  expect(await approve(slack, one, code)).toMatch(/1 of 2/);
  expect(await approve(telegram, one, code)).toMatch(/already counted/);
  expect(runsIn(deployment.folder)).not.toContain('payout 1');
  await approve(telegram, other, code);
  await ran('payout 1');
});

it('does not let a requester decide by linking afterwards, or from another platform', async () => {
  const where = someone();
  const code = await ask(telegram, where, 'audited 1');
  await member('admin', undefined, where);

  for (const platform of [telegram, slack]) expect(await approve(platform, where, code)).toBe(`echo: approve ${code}`);
  expect(runsIn(deployment.folder)).not.toContain('audited 1');
  await approve(slack, await member(), code);
  await ran('audited 1');
});

it('lets any admin decide by default, and no other member, and tells the admin the outcome', async () => {
  const [stranger, bystander, admin] = [someone(), await member(), await member('admin')];
  const code = await ask(telegram, stranger, 'refund 4');

  for (const where of [stranger, bystander]) expect(await approve(telegram, where, code)).toMatch(/^echo/);
  expect(await approve(slack, admin, code)).toBe(`${code}: approved by User${admin.from}.`);
  await until(() => textsIn(telegram, stranger.thread).includes('results: did refund 4'));
  expect((await people.auditOf(`user:${admin.id}`)).at(-1)).toMatchObject({
    action: 'approval.decide',
    details: { code, outcome: 'approve' },
  });
  expect(await answerTo(slack, { ...admin, text: `cancel ${code} order` })).toBe(`echo: cancel ${code} order`);
});

it('knows an approver by their address, or by an account on another platform, and then leaves out admins', async () => {
  const signers = [await member('member', 'signer@example.org'), await member('member', undefined, NAMED)];
  const admin = await member('admin');

  for (const [index, signer] of signers.entries()) {
    const code = await ask(telegram, someone(), `signed ${index}`);
    expect(await approve(slack, admin, code)).toMatch(/^echo/);
    await approve(slack, signer, code);
    await ran(`signed ${index}`);
  }
});

it('refuses and audits the press of someone whose role was lowered after the request', async () => {
  const where = await member();
  await ask(telegram, where, 'refund 5');
  const message = await until(() => telegram.shown(where.thread).find(({ buttons }) => buttons.length > 0));
  await people.setRole(where.id, 'viewer');

  telegram.press?.({ ...where, message, value: message.buttons[0].value });

  await until(() => textsIn(telegram, where.thread).includes('You may not decide that request.'));
  expect(runsIn(deployment.folder)).not.toContain('refund 5');
  expect((await people.auditOf(`user:${where.id}`)).at(-1).action).toBe('approval.refuse');
});
