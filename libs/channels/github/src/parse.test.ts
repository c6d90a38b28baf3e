import { createRequire } from 'node:module';
import { BadInput } from '@gatehouse/core';
import { ChannelHarness, type FakeGitHub, PlatformHarness, startFakeGitHub } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import github from './index.js';

const examples: { name: string; examples: any[] }[] = createRequire(import.meta.url)('@octokit/webhooks-examples');
const COMMENT_EVENTS = ['issue_comment', 'pull_request_review_comment'];

let fake: FakeGitHub;
let harness: PlatformHarness;
beforeEach(async () => {
  fake = await startFakeGitHub();
  harness = new PlatformHarness(github, fake);
});
afterEach(() => harness.stop());

const hear = (text: string) => harness.hear({ thread: 1, text, mention: false });
const parse = (event: string, payload: unknown) => harness.channel.webhook!.parse(fake.event(event, payload).request);
const samplePayload = () => JSON.parse(fake.say({ thread: 1, text: 'hello' }).request.body.toString());

describe('a mention', () => {
  it.each([
    ['please @gatebot look', 'please look'],
    ['@GateBot', ''],
    ['thanks, @gatebot!', 'thanks, !'],
    ['@gatebot[bot] approve 7K2Q', 'approve 7K2Q'],
    ['@gatebot\r\n\r\n    indented  *code*', '    indented  *code*'],
    ['@gatebot why does `@gatebot` fail for @ada?', 'why does `@gatebot` fail for @ada?'],
    ['> @gatebot said\n\n@gatebot and now?', '> @gatebot said\n\nand now?'],
    ['- [ ] ask @gatebot first', '- [ ] ask first'],
    ['| who |\n|---|\n| @gatebot `x` |', '| who |\n|---|\n| `x` |'],
    ['<details>@gatebot see</details>', '<details>see</details>'],
  ])('in %j wakes the bot, and only it is removed', async (body, text) => {
    expect(await hear(body)).toMatchObject({ addressed: true, text });
  });

  it.each([
    '@gatebot-two look',
    '@gatebot2 look',
    '@gatebot_corp look',
    '@gatebot/reviewers look',
    'me@gatebot.dev',
    'try `@gatebot look`',
    '```\n@gatebot look\n```',
    '~~~\n@gatebot look',
    '    @gatebot look',
    '> @gatebot look',
    '> she wrote\n@gatebot look',
    '- > @gatebot look',
    'https://example.com/?by=@gatebot',
    '[@gatebot](https://example.com)',
    '<!-- ask\n\n@gatebot for help -->',
    '<code>@gatebot</code>',
  ])('in %j is none', async (body) => {
    expect(await hear(body)).toMatchObject({ addressed: false, text: body });
  });

  it('is of the bare name, however the operator wrote it, and goes before a keyword', async () => {
    const env = { ...fake.env, GITHUB_BOT_NAME: '@GateBot[bot]' };
    const other = new ChannelHarness(github, { connection: fake.connection, env });
    const text = `${other.channel.keywordPrefix?.()}approve`;
    const message = await other.receiveMessage(fake.say({ thread: 1, text, mention: false }));
    expect(message).toMatchObject({ addressed: true, text: 'approve' });
  });
});

describe('the loop guards', () => {
  it('drop our own reply, though it is by a user and mentions the bot', async () => {
    const sent = await harness.channel.send({ ...(await harness.reply('x')), text: 'ask @gatebot again' });
    expect(await harness.receive(fake.echo(sent.id))).toEqual([]);
  });

  it.each([
    { id: 5, login: 'dependabot[bot]', type: 'Bot' },
    { id: 6, login: 'GateBot[bot]', type: 'User' },
  ] as const)('drop a comment by $login', async (author) => {
    expect(await harness.receive(fake.say({ thread: 1, text: 'hello', author }))).toEqual([]);
  });

  it("let the token's owner talk to the bot", async () => {
    expect(await harness.receive(fake.say({ thread: 1, text: 'hello', author: fake.bot }))).toHaveLength(1);
  });

  it('let through a reply that quotes our marker', async () => {
    expect(await hear('> Done\n>\n> <!-- gatehouse:a.1 -->\n\n@gatebot why?')).toMatchObject({ addressed: true });
  });
});

describe('a comment', () => {
  it('on an issue names its thread, its sender and its subject', async () => {
    const delivery = fake.say({ thread: 7, from: 2, text: 'hello' });
    expect(await harness.receiveMessage(delivery)).toMatchObject({
      platformId: `issue_comment:${delivery.commentId}`,
      thread: { key: 'repo:4242:issue:7', isGroup: true },
      sender: { id: '10002', name: 'User2', aliases: ['user2'] },
      sentAt: expect.any(Number),
      context: 'Issue acme/widgets#7: Nightly build fails',
    });
  });

  it('in a review belongs to the thread of its root, and brings the code that it is about', async () => {
    const root = fake.say({ thread: 7, text: 'why?', review: {} });
    const reply = fake.say({ thread: 7, text: 'and?', review: { inReplyTo: root.commentId } });
    const expected = {
      thread: { key: `repo:4242:review-comment:${root.commentId}` },
      context: expect.stringMatching(/Nightly build fails\n.*src\/build\.ts, line 2\n```diff\n.*\+await pack/s),
    };
    expect([...(await harness.receive(root)), ...(await harness.receive(reply))]).toMatchObject([expected, expected]);
  });

  it('brings only the end of a long hunk', async () => {
    const payload = JSON.parse(fake.say({ thread: 1, text: 'why?', review: {} }).request.body.toString());
    payload.comment.diff_hunk = `${`+${'x'.repeat(5000)}\n`.repeat(500)}+last`;
    const { context } = await harness.receiveMessage(fake.event('pull_request_review_comment', payload));
    expect(context).toContain('+last');
    expect(context?.length).toBeLessThan(3000);
  });

  it('stays in its thread when the repository is renamed', async () => {
    const before = await hear('one');
    fake.repository.rename('acme/gadgets');
    expect((await hear('two')).thread).toEqual(before.thread);
  });

  it('is read from a form-encoded hook', async () => {
    fake.encoding = 'form';
    expect(await hear('@gatebot 1 + 1 & 100% 🙂')).toMatchObject({ text: '1 + 1 & 100% 🙂', addressed: true });
  });

  it("by a login of digits cannot pass for another's id", async () => {
    const author = { id: 77, login: fake.senderId(1), type: 'User' } as const;
    const { sender } = await harness.receiveMessage(fake.say({ thread: 1, text: 'hello', author }));
    expect([sender.id, ...(sender.aliases ?? [])]).toEqual(['77']);
  });

  it('by a deleted account is dropped', () => {
    const payload = samplePayload();
    payload.comment.user = null;
    expect(parse('issue_comment', payload).events).toEqual([]);
  });

  it.each([
    { action: undefined },
    { comment: null },
    { comment: { id: '1', body: 5, user: [] } },
    { issue: 'one' },
    { repository: undefined },
    { repository: { id: 1, full_name: 'acme/..' } },
    { repository: { id: 1, full_name: 'acme/widgets?x=' } },
  ])('with %j is bad input', (change) => {
    expect(() => parse('issue_comment', { ...samplePayload(), ...change })).toThrow(BadInput);
  });
});

describe("GitHub's example payloads", () => {
  it.each(COMMENT_EVENTS)('of %s give a message for each new comment', (name) => {
    const payloads = examples.find((event) => event.name === name)?.examples ?? [];
    const expected = payloads.map(({ action, comment }) =>
      action === 'created' ? [{ text: comment.body, sender: { id: String(comment.user.id) } }] : [],
    );
    expect(expected.flat()).not.toEqual([]);
    expect(payloads.map((payload) => parse(name, payload).events)).toMatchObject(expected);
  });

  it('of every other event, ping too, get 200 and give nothing', () => {
    const others = examples.filter(({ name }) => !COMMENT_EVENTS.includes(name));
    expect(others.map(({ name }) => name)).toContain('ping');
    for (const { name, examples: payloads } of others) {
      expect(parse(name, payloads[0])).toEqual({ events: [], answer: { status: 200 } });
    }
  });
});
