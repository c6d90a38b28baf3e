import { PassThrough } from 'node:stream';
import { type FakeTeams, lastUserText, startFakeTeams, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  obey,
  openTo,
  runsIn,
  startBot,
  startObedientModel,
  tell,
  textsIn,
  textsUpTo,
  toolFile,
} from './support/index.js';

let teams: FakeTeams;
let model: Awaited<ReturnType<typeof startObedientModel>>;
let deployment: Deployment;

beforeAll(async () => {
  [teams, model] = [await closedAtEnd(startFakeTeams()), await startObedientModel()];
  const started = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/teams.json': openTo(teams, { allowFrom: [teams.objectId(1), `tenant:${teams.tenantId}`] }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    teams.env,
  );
  ({ deployment } = started);
  teams.webhookUrl = `${started.bot.url}/webhooks/teams`;
});

const shown = (thread: number, pattern: RegExp) =>
  until(() => teams.shown(thread).find(({ text }) => pattern.test(text)));

it("answers the tenant's members, and neither another tenant nor a token for another bot", async () => {
  const stranger = { thread: 1, text: 'stranger' };
  expect(await teams.say({ ...stranger, token: { claims: { aud: 'another-app' } } }).accepted()).toBe(false);
  await teams.say({ ...stranger, tenant: 'bbbbbbbb-0000-4000-8000-000000000002' }).accepted();
  await tell(teams, { thread: 1, from: 2, text: 'member' });
  await textsUpTo(teams, 1, 'echo: member');
  expect(model.requests.map(lastUserText)).toEqual(['member']);
});

it('keeps a history for each post of a channel', async () => {
  await teams.say({ thread: 2, channel: true, text: 'apples' }).accepted();
  await shown(2, /apples/);
  await teams.say({ thread: 3, channel: true, text: 'pears' }).accepted();
  await shown(3, /pears/);
  expect(JSON.stringify(model.requests.find((request) => lastUserText(request).includes('pears')))).not.toContain(
    'apples',
  );
});

it("refuses a bystander's click, heeds the requester's once, and replaces the card", async () => {
  const place = { thread: 4, group: true };
  await tell(teams, { ...place, text: 'refund 1' });
  const message = await shown(4, /Approval needed/);
  const click = (from: number) =>
    teams.press?.({ ...place, from, message, value: message.buttons[0]?.value ?? '' }).accepted();

  await click(2);
  await shown(4, /You may not decide/);
  expect([runsIn(deployment.folder), teams.shown(4)[0]]).toEqual([[], message]);

  await Promise.all([click(1), click(1)]);
  await shown(4, /did refund 1/);
  expect(await shown(4, /approved by/)).toMatchObject({ id: message.id, buttons: [] });
  expect(runsIn(deployment.folder)).toEqual(['refund 1']);
});

it('shows typing, then one message that grows by edits', async () => {
  const answer = new PassThrough({ objectMode: true });
  model.respond = (request) => (lastUserText(request) === 'slowly' ? { text: answer } : obey(request));
  await tell(teams, { thread: 6, text: 'slowly' });
  await until(() => teams.connector.typedIn.some((conversation) => conversation.endsWith('6')));
  answer.write('One two');
  await textsUpTo(teams, 6, 'One two');
  answer.end(' three');
  expect(await textsUpTo(teams, 6, 'One two three')).toHaveLength(1);
});

it('repeats a reply that ended in 504, and records the repeat', async () => {
  await deployment.settled();
  teams.connector.faults.push('504-after-storing');
  await tell(teams, { thread: 5, text: 'doubt' });
  await until(() => deployment.count("deliveries WHERE state = 'sent' AND repeats = 1"));
  expect(textsIn(teams, 5)).toEqual(['echo: doubt', 'echo: doubt']);
});
