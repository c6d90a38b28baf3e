import { envelopeOf } from '@gatehouse/core';
import {
  type FakePlatform,
  type FakeSlack,
  type FakeTelegram,
  type FakeWhatsApp,
  startFakeGitHub,
  startFakeSlack,
  startFakeTelegram,
  startFakeWhatsApp,
  until,
} from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  answerTo,
  closedAtEnd,
  type Deployment,
  openTo,
  type People,
  peopleOf,
  pointAt,
  type ScriptedModel,
  type Service,
  someone,
  startBot,
  startScriptedModel,
  tell,
  textsIn,
} from './support/index.js';

const closed = { allowFrom: [], liveReplies: false };

let slack: FakeSlack;
let telegram: FakeTelegram;
let whatsapp: FakeWhatsApp;
let github: FakePlatform;
let model: ScriptedModel;
let deployment: Deployment;
let bot: Service;
let people: People;

beforeAll(async () => {
  model = await startScriptedModel();
  [slack, telegram] = [await closedAtEnd(startFakeSlack()), await closedAtEnd(startFakeTelegram())];
  [whatsapp, github] = [await closedAtEnd(startFakeWhatsApp()), await closedAtEnd(startFakeGitHub())];
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/slack.json': openTo(slack, { ...closed, allowFrom: ['team:T0PARTNER', '*@staff.example', 'boss*'] }),
      'gateways/telegram.json': openTo(telegram, closed),
      'gateways/whatsapp.json': openTo(whatsapp, { ...closed, allowFrom: [`${whatsapp.phone(77).slice(0, -1)}*`] }),
      'gateways/github.json': openTo(github, { ...closed, allowFrom: ['user*', 'person*'] }),
    },
    { ...slack.env, ...telegram.env, ...whatsapp.env, ...github.env },
  ));
  pointAt(bot, whatsapp, 'whatsapp');
  pointAt(bot, github, 'github');
  people = await peopleOf(deployment);
  await answerTo(slack, { ...someone(), text: '/help' });
});

/** On Slack, by the address that the fake has verified for them. */
async function slackMember(role: string | null = 'member') {
  const where = someone();
  const id = await people.add(`User${where.from}`, role, `person${where.from}@example.com`);
  return { where, id };
}

describe('a refusal', () => {
  it('tells a stranger, a former member and a reader why, in the thread, and starts no work', async () => {
    const [former, viewer, guest] = [await slackMember(), await slackMember('viewer'), await slackMember('guest')];
    await answerTo(slack, { ...former.where, text: 'while a member' });
    await people.setRole(former.id, null);
    const stranger = someone();
    const answers = [];
    for (const { from } of [stranger, former.where, viewer.where, guest.where])
      answers.push(await answerTo(slack, { thread: 1, group: true, from, text: 'let me in' }));

    expect(answers).toEqual([
      expect.stringMatching(/`\/gatehouse link .*code.*` here on Slack/),
      expect.stringMatching(/not a member.*admin for an invitation/),
      expect.stringMatching(/cannot start work/),
      expect.stringMatching(/cannot start work/),
    ]);
    const [root, ...rest] = slack.api.workspace.entriesIn(1);
    expect(new Set(rest.map(({ message }) => message.thread_ts))).toEqual(new Set([root?.message.ts]));
    expect(slack.api.privateAnswers).toEqual([]);
    expect(model.callsFor('let me in')).toEqual([]);
    expect(await deployment.count(`messages WHERE text = 'let me in'`)).toBe(0);
    expect(await people.auditOf(`slack:${slack.senderId(stranger.from)}`)).toMatchObject([
      { action: 'message.refuse', details: { reason: 'unlinked', connection: 'slack' } },
    ]);
    expect((await people.auditOf(`user:${former.id}`)).at(-1).details.reason).toBe('notMember');
  });

  it('is told ten times to one stranger, and every one is audited', async () => {
    const where = someone();
    await tell(telegram, ...Array.from({ length: 12 }, () => ({ ...where, text: 'again' })));
    await deployment.settled();

    expect(textsIn(telegram, where.thread)).toHaveLength(10);
    expect(await people.auditOf(`telegram:${telegram.senderId(where.from)}`)).toHaveLength(12);
  });

  it('is told twice to each and twenty times in all where replies cost money, and a good code still works', async () => {
    const strangers = Array.from({ length: 11 }, someone);
    for (const where of strangers) {
      await tell(whatsapp, ...['hello', '/link 222222', '/help', 'hello?'].map((text) => ({ ...where, text })));
      await deployment.stored();
    }
    await deployment.settled();
    expect(strangers.map(({ thread }) => whatsapp.shown(thread).length)).toEqual([...Array(10).fill(2), 0]);

    await people.link(await people.add('Late', 'member'), whatsapp, strangers[10]);
    expect(await answerTo(whatsapp, { ...strangers[10], text: 'at last' })).toBe('re at last');
  });
});

describe('a request', () => {
  it('is a mention, or a reply in a thread that the agent is in, and other talk is ignored', async () => {
    const { where } = await slackMember();
    const inChannel = { ...where, group: true };
    await tell(slack, { ...inChannel, mention: false, text: 'small talk' });
    await tell(slack, { ...inChannel, mention: false, text: 'small talk' });

    expect(await answerTo(slack, { ...inChannel, text: '' })).toMatch(/no text/);
    expect(await answerTo(slack, { ...inChannel, text: 'a mention' })).toBe('re a mention');
    await slack.sayWith({ ...inChannel, text: 'small talk' }, { bot_id: 'B0OTHER' }).accepted();
    expect(await answerTo(slack, { ...inChannel, mention: false, text: 'a follow-up' })).toBe('re a follow-up');
    expect(await deployment.count(`messages WHERE text = 'small talk'`)).toBe(0);
  });

  it('is stored with where it came from and who wrote it', async () => {
    const { where, id } = await slackMember();
    await answerTo(slack, { ...where, group: true, text: 'stamp me' });
    const { channel, message } = slack.api.workspace.entriesIn(where.thread)[0];

    expect(await deployment.sql(`SELECT * FROM messages WHERE text = 'stamp me'`)).toMatchObject([
      {
        provider: 'slack',
        platform_id: expect.stringContaining(message.ts),
        reply_to: { team: slack.bot.team, channel, threadTs: message.ts },
        sender: { id: slack.senderId(where.from), name: `Person ${where.from}`, user: { id } },
      },
    ]);
  });
});

describe('a link code', () => {
  it('works once, in any case, and is neither stored nor logged', async () => {
    const [where, other] = [someone(), someone()];
    const id = await people.add('Coded', 'member');
    const code = await people.codeFor(id, 'telegram');

    expect(code).toMatch(/^[2-9A-HJ-NP-TV-Z]{6}$/);
    expect(await answerTo(telegram, { ...where, text: `/link ${code.toLowerCase()}\n\nSent from my phone` })).toBe(
      'Your Telegram account is now linked to Coded.',
    );
    expect(await answerTo(telegram, { ...other, text: `/link ${code}` })).toMatch(/does not work/);
    expect(await answerTo(telegram, { ...where, text: 'linked' })).toBe('re linked');
    expect(await people.linksOf(id)).toEqual([{ sender_id: telegram.senderId(where.from), method: 'code' }]);
    expect(await people.auditOf(`user:${id}`)).toEqual([
      { action: 'link.create', actor_name: 'Coded', details: { method: 'code' } },
    ]);
    for (const { tablename } of await deployment.sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`))
      expect(await deployment.count(`${tablename} t WHERE t::text ~* $1`, `\\m${code}\\M`)).toBe(0);
    expect(bot.output.toUpperCase()).not.toContain(code);
  });

  it('gets one answer when it is wrong, missing, replaced, voided, or for another platform or workspace', async () => {
    const [id, unlinked] = [await people.add('Unlucky', 'member'), await people.add('Unlinked', 'member')];
    const codes = [
      'ZZZZZZ',
      '',
      await people.codeFor(id, 'telegram'),
      await people.codeFor(unlinked, 'telegram'),
      await people.codeFor(id, 'slack'),
      await people.linkCodes.issue('another', { userId: id }),
    ];
    await people.codeFor(id, 'telegram');
    await people.linkCodes.void('default', unlinked, 'telegram');

    const answers = await Promise.all(codes.map((code) => answerTo(telegram, { ...someone(), text: `/link ${code}` })));

    expect([...new Set(answers)]).toEqual([expect.stringMatching(/^That code does not work/)]);
    expect([...(await people.linksOf(id)), ...(await people.linksOf(unlinked))]).toEqual([]);
  });

  it('is refused to someone who has guessed five times, and still works for its owner', async () => {
    const guesser = someone();
    const code = await people.codeFor(await people.add('Guessed', 'member'));
    for (let guess = 2; guess < 7; guess++) await answerTo(telegram, { ...guesser, text: `/link 22222${guess}` });

    expect(await answerTo(telegram, { ...guesser, text: `/link ${code}` })).toMatch(/does not work/);
    expect(await answerTo(telegram, { ...someone(), text: `/link ${code}` })).toMatch(/linked to Guessed/);
  });

  it('takes the place of the link that the user or the account had, and grants nothing', async () => {
    const [first, second] = [someone(), someone()];
    const [id, outsider] = [await people.add('Mover', 'member'), await people.add('Outsider', null)];
    await people.link(id, telegram, first);
    await people.link(id, telegram, second);
    expect(await answerTo(telegram, { ...first, text: 'hello' })).toMatch(/do not know you/);

    await people.link(outsider, telegram, second);
    expect(await people.linksOf(id)).toEqual([]);
    expect(await answerTo(telegram, { ...second, text: 'hello' })).toMatch(/not a member/);
  });

  it('links no account that several people write under', async () => {
    const id = await people.add('Anonymous', 'member');
    const said = { ...someone(), group: true, text: `/link ${await people.codeFor(id)}` };
    telegram.sayWith(said, { sender_chat: { id: -100, type: 'supergroup', title: 'Group' } });

    expect(await until(() => textsIn(telegram, said.thread)[0])).toMatch(/does not work/);
    expect(await people.linksOf(id)).toEqual([]);
  });

  it('for pairing makes its sender the one owner, who is answered at once', async () => {
    const where = someone();
    await answerTo(telegram, { ...where, text: `/link ${await people.codeFor()}` });
    await answerTo(slack, { ...where, text: `/link ${await people.codeFor()}` });

    const owners = await deployment.sql(`SELECT id FROM users WHERE role = 'owner'`);
    expect(owners).toHaveLength(1);
    expect(await people.linksOf(owners[0].id)).toHaveLength(2);
    expect(await answerTo(telegram, { ...where, text: 'mine' })).toBe('re mine');
  });
});

describe('an email address', () => {
  it('that the platform has verified links a member, once', async () => {
    const { where, id } = await slackMember();
    await Promise.all(['one', 'two', 'three'].map((text) => slack.say({ ...where, text }).accepted()));
    await until(() => slack.shown(where.thread).length === 3);

    expect(textsIn(slack, where.thread).sort()).toEqual(['re one', 're three', 're two']);
    expect(await people.linksOf(id)).toEqual([{ sender_id: slack.senderId(where.from), method: 'email' }]);
    expect(await people.auditOf(`user:${id}`)).toMatchObject([{ action: 'link.create', details: { method: 'email' } }]);
  });

  it.each([
    ['that is not verified', 'member', { is_email_confirmed: false }],
    ['from another team', 'member', { team_id: 'T0ELSEWHERE' }],
    ['of someone who is no member', null, {}],
  ] as const)('%s links nobody', async (_name, role, profile) => {
    const { where, id } = await slackMember(role);
    slack.api.users.set(slack.senderId(where.from), profile);

    expect(await answerTo(slack, { ...where, text: 'hello' })).toMatch(/do not know you/);
    expect(await people.linksOf(id)).toEqual([]);
  });

  it('gives way to a code in the same message, and both links are audited', async () => {
    const { where, id } = await slackMember();
    const other = await people.add('Other', 'member');
    await people.link(other, slack, where);
    await answerTo(slack, { ...where, text: 'hello' });

    expect(await people.linksOf(id)).toEqual([]);
    expect([...(await people.auditOf(`user:${id}`)), ...(await people.auditOf(`user:${other}`))]).toHaveLength(2);
  });
});

describe('allowFrom', () => {
  it.each([
    ['admits a team that the platform vouches for', { team_id: 'T0PARTNER' }, /^re hello/],
    ['admits a verified address by its domain', { profile: { email: 'Any@staff.example' } }, /^re hello/],
    ['refuses a domain that only looks like it', { profile: { email: 'a@staff.example.org' } }, /do not know/],
    ['refuses a name that fits a pattern', { real_name: 'boss@staff.example' }, /do not know/],
    ['refuses an address whose chosen part fits one', { profile: { email: 'boss@example.org' } }, /do not know/],
  ])('%s', async (_name, profile, answer) => {
    const where = someone();
    slack.api.users.set(slack.senderId(where.from), profile);
    expect(await answerTo(slack, { ...where, text: 'hello' })).toMatch(answer);
  });

  it('matches a phone number with a pattern, and never a login', async () => {
    expect(await answerTo(whatsapp, { thread: 77, text: 'by number' })).toBe('re by number');
    expect(await answerTo(github, { ...someone(), text: 'by login' })).toMatch(/do not know/);
    const [{ sender }] = await deployment.sql(`SELECT sender FROM messages WHERE connection = 'github'`);
    expect(sender.aliases).toEqual([expect.stringMatching(/^(user|person)/)]);
  });
});

it('copies what a member writes in our pages to the thread once, and echoes nothing', async () => {
  const { where, id } = await slackMember();
  await answerTo(slack, { ...where, group: true, text: 'from the chat' });
  const [{ key, reply_to: replyTo }] = await deployment.sql(
    `SELECT key, reply_to FROM messages m JOIN threads t ON t.id = thread_id WHERE text = 'from the chat'`,
  );
  const user = { id, name: 'Web', email: null, role: 'member' as const, accounts: [] };
  const written = (text: string, toAgent: boolean) => ({
    ...envelopeOf('slack', {
      kind: 'message',
      platformId: text,
      thread: { key, isGroup: true },
      sender: { id: `user:${id}`, name: 'Web', user },
      replyTo,
      text,
      addressed: true,
    }),
    mirrored: { toAgent },
  });
  await (await deployment.bus()).publish([written('/new', false), written('from the page', true)], 10_000);
  await until(() => slack.shown(where.thread).length === 4);

  const posted = slack.api.workspace.entriesIn(where.thread).filter(({ content }) => content);
  await slack.pushEvents(posted.map(({ channel, message }) => ({ ...message, channel }))).accepted();
  await answerTo(slack, { ...where, group: true, text: 'the last' });

  expect(textsIn(slack, where.thread)).toEqual([
    're from the chat',
    '**Web**: /new',
    '**Web**: from the page',
    expect.stringMatching(/^re .*from the page$/),
    're the last',
  ]);
  expect(model.shownWith('the last').join('\n')).toMatch(/from the chat[^]*Web: \/new[^]*Web: from the page/);
});
