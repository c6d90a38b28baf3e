import { buffer } from 'node:stream/consumers';
import { admits } from '@gatehouse/config';
import { ChannelFailure } from '@gatehouse/core';
import {
  ChannelHarness,
  type FakeTeams,
  failureOf,
  PlatformHarness,
  samplePdf,
  type SaidOnTeams,
  startFakeTeams,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import teams from './index.js';

const OTHER_TENANT = 'bbbbbbbb-0000-4000-8000-000000000002';

let fake: FakeTeams;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeTeams();
  harness = new PlatformHarness(teams, fake);
});
afterEach(() => harness.stop());

const say = (said: Partial<SaidOnTeams>) => fake.say({ thread: 1, text: 'hello', ...said });
const hear = (said: Partial<SaidOnTeams>) => harness.receiveMessage(say(said));

describe('in a channel', () => {
  it('each post is a thread of its own, and gets its own replies', async () => {
    const [one, other] = [await hear({ channel: true }), await hear({ channel: true, thread: 2 })];
    expect(one.thread).toEqual({ key: `${fake.channelId};messageid=1`, isGroup: true });
    expect(other.thread.key).toBe(`${fake.channelId};messageid=2`);
    await harness.channel.send(harness.part(other.replyTo, 'second'));
    expect([harness.shownTexts(1), harness.shownTexts(2)]).toEqual([[], ['second']]);
  });

  it('a post with no mention is not for the bot, and a reply is if the bot has joined', async () => {
    const said = { channel: true, mention: false };
    expect([(await hear(said)).addressed, (await hear(said)).addressed]).toEqual([false, 'ifJoined']);
  });
});

describe('in a group chat', () => {
  it('a mention of someone else stays as text, even under the name of the bot', async () => {
    const entities = [{ type: 'mention', text: '<at>Test Bot</at>', mentioned: { id: '29:x', name: '$& Bot' } }, null];
    const message = await hear({ group: true, fields: { text: 'ask <at>Test Bot</at>&nbsp;now', entities } });
    expect(message).toMatchObject({ text: 'ask @$& Bot now', addressed: false });
  });

  it('a quote of the bot is addressed to it, and the agent is told what was quoted', async () => {
    const entities = [
      { type: 'quotedReply', quotedReply: { senderId: fake.bot.id, senderName: 'Bot', preview: '42' } },
    ];
    const message = await hear({ group: true, fields: { text: '<quoted messageId="1"/> why?', entities } });
    expect(message).toMatchObject({ text: 'why?', context: 'In reply to Bot: 42', addressed: true });
  });
});

it.each([
  ['an install', { type: 'installationUpdate' }],
  ['an edit', { type: 'messageUpdate' }],
  ['an unknown type', { type: 'somethingNew', from: 7, entities: 'x' }],
  ['a bot', { from: { id: '28:other' } }],
  ['a message with no sender', { from: undefined }],
  ['Web Chat, whose client names its own user and tenant', { channelId: 'webchat' }],
])('answers 200 and stores nothing for %s', async (_, fields) => {
  expect(await harness.channel.webhook?.parse(say({ fields }).request)).toEqual({
    events: [],
    answer: { status: 200 },
  });
});

it('takes a message while its notes are out of reach', async () => {
  const away = () => Promise.reject(new ChannelFailure('retry', 'away'));
  const cutOff = new ChannelHarness(teams, fake, {
    state: { get: away, set: away, delete: away, list: away },
    wantsVouching: () => true,
  });
  expect(await cutOff.receiveMessage(say({}))).toMatchObject({ text: 'hello' });
});

describe('allowFrom', () => {
  async function isAdmitted(entry: string, said: Partial<SaidOnTeams> = {}) {
    const replica = new ChannelHarness(teams, fake, { wantsVouching: (claim) => claim === entry });
    const { sender } = await replica.receiveMessage(say(said));
    return admits({ allowFrom: [entry], channelType: teams } as any, sender);
  }

  it("admits one of ours by each form, and never another tenant's user with the same ids", async () => {
    for (const entry of [
      `tenant:${fake.tenantId}`,
      fake.senderId(1),
      fake.senderId(1).toUpperCase(),
      fake.objectId(1),
    ]) {
      expect([await isAdmitted(entry), await isAdmitted(entry, { tenant: OTHER_TENANT })]).toEqual([true, false]);
    }
  });

  it('admits another tenant where it is named', async () => {
    expect(await isAdmitted(`tenant:${OTHER_TENANT}`, { tenant: OTHER_TENANT })).toBe(true);
  });

  it.each([
    ['someone from outside in a shared channel', { channel: true, member: { tenantId: OTHER_TENANT } }],
    ['a guest', { member: { userRole: 'guest' } }],
    ['a guest with no role', { member: { userRole: undefined, userPrincipalName: 'a_b.example#EXT#@c.example' } }],
    ['someone with no account', { group: true, fields: { from: { id: '29:user-1' } } }],
    ['someone who is not on the roster', { fields: { from: { id: '29:gone', aadObjectId: OTHER_TENANT } } }],
  ])('does not take for a member of the tenant %s', async (_, said) => {
    expect(await isAdmitted(`tenant:${fake.tenantId}`, said)).toBe(false);
  });

  it('asks the roster only where a tenant is named, and once for a person', async () => {
    await hear({});
    expect(fake.connector.calls).toHaveLength(0);
    const vouching = new ChannelHarness(teams, fake, { wantsVouching: () => true });
    await vouching.receive(say({}));
    expect((await vouching.receiveMessage(say({}))).sender.vouched).toEqual([`tenant:${fake.tenantId}`]);
    expect(fake.connector.calls).toHaveLength(1);
  });
});

describe('a file', () => {
  it("of a personal chat is fetched without the bot's token", async () => {
    const file = samplePdf();
    const [attachment] = (await hear({ file })).attachments!;
    const bytes = await buffer(await harness.channel.download!(attachment!, new AbortController().signal));
    expect([attachment?.name, bytes]).toEqual([file.name, file.bytes]);
    expect(fake.downloads.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it.each([
    ['https://smba.trafficmanager.net/amer/v3/attachments/1', true],
    ['https://us-api.asm.skype.com/v1/objects/1', true],
    ['https://anyone.trafficmanager.net/1', false],
    ['https://pictures.example/1.gif', false],
    ['https://acme.sharepoint.com/sites/team/report.pdf', false],
  ])("at %s may be fetched with the bot's token: %s", async (contentUrl, expected) => {
    const { attachments } = await hear({ fields: { attachments: [{ contentType: 'image/*', contentUrl }] } });
    expect(attachments?.map(({ ref }) => ref !== undefined)).toEqual([expected]);
  });

  it('whose link leads outside Microsoft is named, and not fetched', async () => {
    const contentType = 'application/vnd.microsoft.teams.file.download.info';
    const attachment = { contentType, name: 'a.pdf', content: { downloadUrl: 'https://files.example/a' } };
    const { attachments } = await hear({ fields: { attachments: [attachment] } });
    expect(attachments).toEqual([{ name: 'a.pdf' }]);
    expect((await failureOf(harness.channel.download?.(attachments![0]!, new AbortController().signal))).kind).toBe(
      'rejected',
    );
  });
});
