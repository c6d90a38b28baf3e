import { codeFence, renderParts } from '@gatehouse/core';
import {
  ChannelHarness,
  type FakeTeams,
  failureOf,
  PlatformHarness,
  outgoingFile,
  samplePdf,
  samplePng,
  startFakeTeams,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { hostileMarkdown, markersIn } from '../../../testing/src/conformance/markdown.js';
import { readCard } from '../../../testing/src/teams/card.js';
import teams from './index.js';

let fake: FakeTeams;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeTeams();
  harness = new PlatformHarness(teams, fake);
});
afterEach(async () => {
  jest.restoreAllMocks();
  await harness.stop();
});

const replica = (settings = {}, env = {}) =>
  new ChannelHarness(teams, { connection: { ...fake.connection, ...settings }, env: { ...fake.env, ...env } }).channel;

describe("the bot's token", () => {
  it('comes from its own tenant, once for many sends, and again a minute before its end', async () => {
    const reply = await harness.reply('an answer');
    const start = Date.now();
    const now = jest.spyOn(Date, 'now').mockReturnValue(start);
    await Promise.all([harness.channel.send(reply), harness.channel.send(reply)]);
    now.mockReturnValue(start + 3530_000);
    await harness.channel.send(reply);
    expect(fake.login.tokenRequests).toEqual([fake.tenantId]);
    now.mockReturnValue(start + 3545_000);
    await harness.channel.send(reply);
    expect(fake.login.tokenRequests).toHaveLength(2);
  });

  it('is replaced when the connector refuses it', async () => {
    await harness.channel.send(await harness.reply('one'));
    fake.login.validTokens.clear();
    await harness.channel.send(await harness.reply('other'));
    expect(harness.shownTexts()).toEqual(['one', 'other']);
  });

  it.each([false, true])('refused with no tenantId names that as the cause (granted first: %s)', async (grants) => {
    fake.login.grantsAnyTenant = grants;
    const failure = await failureOf(replica({ tenantId: undefined }).send(await harness.reply('an answer')));
    expect([failure.kind, failure.message]).toEqual(['credentials', expect.stringContaining('tenantId is not set')]);
    expect(fake.login.tokenRequests[0]).toBe('botframework.com');
  });

  it('that cannot be had leaves no doubt about the send', async () => {
    const reply = await harness.reply('an answer');
    fake.login.isDown = true;
    expect((await failureOf(harness.channel.send(reply))).kind).toBe('retry');
    fake.login.isDown = false;
    await harness.channel.send(reply);
    expect(harness.shownTexts()).toEqual(['an answer']);
  });
});

describe('a send', () => {
  it.each([
    ['504-after-storing', 'uncertain', { timedOut: true }],
    [412, 'retry', {}],
    [413, 'rejected', {}],
    [404, 'rejected', {}],
  ] as const)('takes %s for "%s"', async (fault, kind, details) => {
    const reply = await harness.reply('an answer');
    fake.connector.faults.push(fault);
    expect(await failureOf(harness.channel.send(reply))).toMatchObject({ kind, details });
  });

  it('counts as sent when Teams names no id, and cannot be edited', async () => {
    const reply = await harness.reply('an answer');
    fake.connector.faults.push('no-id');
    const sent = await harness.channel.send(reply);
    expect((await failureOf(harness.channel.edit?.(sent, reply))).kind).toBe('rejected');
  });

  it('goes to the latest service URL of its conversation', async () => {
    const reply = await harness.reply('an answer');
    fake.serviceUrl = fake.serviceUrl.replace('amer', 'emea');
    await harness.hear({ thread: 1, text: 'again' });
    await harness.channel.send(reply);
    expect(fake.connector.calls.map(({ url }) => url.pathname)).toEqual([
      '/emea/v3/conversations/a%3A1chat%2F1/activities',
    ]);
  });

  it('writes first to a conversation, once Teams has told where', async () => {
    const { address, thread } = harness.channel.addressOf!(fake.channelId);
    const first = harness.part(address, 'news');
    expect((await failureOf(harness.channel.send(first))).message).toMatch(/Write to the bot once/);
    await harness.receive(fake.say({ thread: 1, channel: true, text: '', fields: { type: 'installationUpdate' } }));
    await harness.channel.send(first);
    expect([thread.isGroup, fake.connector.messages]).toMatchObject([true, [{ conversationId: fake.channelId }]]);
  });

  it('shows typing, whose answer has no body', async () => {
    const { replyTo, thread } = await harness.hear({ thread: 1, text: 'hello' });
    await harness.channel.typing?.show(replyTo, '');
    expect(fake.connector.typedIn).toEqual([thread.key]);
  });

  it('links to a file that the connector does not carry, and takes none that has no link', async () => {
    const reply = await harness.reply('an answer');
    const unlinked = [outgoingFile(samplePdf()), outgoingFile(samplePng(1_000_001))];
    expect(unlinked.filter((file) => harness.channel.files?.takes(file, reply.to))).toEqual([]);
    const file = outgoingFile({ ...samplePdf(), name: '[a]<b>.pdf' }, 'https://bot.example/f/1');
    await harness.channel.send({ ...reply, text: '', files: [file] });
    expect(harness.shownTexts()).toEqual(['[\\[a\\]&lt;b>.pdf](https://bot.example/f/1)']);
  });
});

describe('a card', () => {
  const buttons = [{ label: 'Approve', value: 'approve:ABCDE', decision: 'approve' as const }];

  async function cardsOf(markdown: string) {
    const { format } = harness.channel;
    const reply = await harness.reply('an answer');
    for (const text of renderParts(markdown, { ...format!, maxLength: format!.maxLengthWithButtons! })) {
      await harness.channel.send({ ...reply, text, buttons });
    }
    return fake.connector.messages;
  }

  it("is checked by Microsoft's parser, which knows a bad one", () => {
    const card: any = { type: 'AdaptiveCard', version: '1.5', body: [{ type: 'Paragraph' }], actions: [] };
    expect(() => readCard(card)).toThrow(/Paragraph/);
  });

  it('has one Action.Submit for each decision, with nothing in it but the choice', async () => {
    const [{ card }]: any = await cardsOf('May I?');
    expect(card.version).toBe('1.5');
    expect(card.actions).toEqual([{ type: 'Action.Submit', title: 'Approve', data: { choice: 'approve:ABCDE' } }]);
  });

  it('shows arguments as they are, with nothing in them that a card would act on', async () => {
    const json = '{"a": "**b** [c](https://d.example) <at>e</at> &amp; {{DATE(2020-01-01T00:00:00Z)}}"}';
    const [{ text, card }]: any = await cardsOf(`**Run** <this> & that:\n\n${codeFence(json, 'json')}`);
    expect(text).toBe(`Run <this> & that:\n\n${json}`);
    expect(JSON.stringify(card)).not.toMatch(/\{\{DATE|"TextBlock"/);
  });

  it('is valid and whole for hostile Markdown', async () => {
    const cards = await cardsOf(hostileMarkdown());
    expect(markersIn(cards.map(({ text }) => text).join())).toEqual(markersIn(hostileMarkdown()));
  });
});

describe('diagnose', () => {
  const faultsOf = async (settings = {}, env = {}) =>
    (await replica(settings, env).diagnose!()).findings.filter(({ level }) => level !== 'ok');

  it('finds no fault in a sound set-up', async () => {
    expect(await faultsOf()).toEqual([]);
  });

  it("quotes Microsoft on a wrong secret, and says which of a secret's fields to copy", async () => {
    expect(await faultsOf({}, { TEAMS_APP_PASSWORD: 'wrong' })).toMatchObject([
      { level: 'error', text: expect.stringContaining('AADSTS7000215'), fix: expect.stringContaining('Value') },
    ]);
  });

  it('warns of a missing tenantId even when a token is granted', async () => {
    fake.login.grantsAnyTenant = true;
    expect(await faultsOf({ tenantId: undefined })).toMatchObject([
      { level: 'warning', text: expect.stringContaining('tenantId') },
    ]);
  });

  it('names an openIdUrl that leads to no keys', async () => {
    expect(await faultsOf({ openIdUrl: fake.serviceUrl })).toMatchObject([
      { text: expect.stringContaining('openIdUrl') },
    ]);
  });
});
