import { type FakePlatform, type FakeSlack, startFakeSlack, startFakeTelegram, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  answerTo,
  closedAtEnd,
  type Deployment,
  openTo,
  type People,
  peopleOf,
  ProgramThread,
  type ScriptedModel,
  type Service,
  someone,
  startBot,
  startScriptedModel,
  tell,
  textsIn,
  textsUpTo,
} from './support/index.js';

const STOPPED = 'I have stopped, as asked.';

let slack: FakeSlack;
let telegram: FakePlatform;
let model: ScriptedModel;
let deployment: Deployment;
let bot: Service;
let people: People;

beforeAll(async () => {
  model = await startScriptedModel();
  [slack, telegram] = [await closedAtEnd(startFakeSlack()), await closedAtEnd(startFakeTelegram())];
  const closed = { allowFrom: [], liveReplies: false };
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model, { publicUrl: 'https://bot.example.com' }),
      'gateways/slack.json': openTo(slack, { ...closed, commandName: 'desk' }),
      'gateways/telegram.json': openTo(telegram, closed),
      'gateways/open.json': { type: 'mock', allowFrom: ['*'], quota: { messagesPerHour: 1 } },
    },
    { ...slack.env, ...telegram.env },
  ));
  people = await peopleOf(deployment);
  await answerTo(slack, { ...someone(), text: '/help' });
});

async function member(platform: FakePlatform, role: 'member' | 'admin' | 'viewer' = 'member') {
  const where = someone();
  const id = await people.add(`User${where.from}`, role);
  await people.link(id, platform, where);
  return { ...where, id };
}

const ticketsOf = (reporter: string) => deployment.sql('SELECT * FROM tickets WHERE reporter = $1', reporter);

describe('a command as text', () => {
  it('lists the verbs for anyone, and names one that it does not know', async () => {
    const help = await answerTo(telegram, { ...someone(), text: '/help' });

    for (const words of ['/new', '/stop', '/ticket', '/link', 'Telegram']) expect(help).toContain(words);
    expect(await answerTo(telegram, { ...someone(), text: '/start' })).toBe(help);
    expect(await answerTo(telegram, { ...someone(), text: '/Dance now' })).toBe(
      `I do not know the command <code>dance</code>.\n\n${help}`,
    );
  });

  it.each(['/etc/hosts is broken', 'help', 'stop', 'new plan'])('is not "%s", which is for the agent', async (text) => {
    expect(await answerTo(telegram, { ...(await member(telegram)), text })).toBe(`re ${text}`);
  });

  it.each(['/new', '/stop', '/ticket Let me in'])('%s is refused to a stranger and to a reader', async (text) => {
    expect(await answerTo(telegram, { ...someone(), text })).toMatch(/do not know you/);
    expect(await answerTo(telegram, { ...(await member(telegram, 'viewer')), text })).toMatch(/cannot start work/);
    expect(await deployment.count(`tickets WHERE title = 'Let me in'`)).toBe(0);
  });

  it('starts afresh from where it stands, also behind a turn that still runs', async () => {
    const where = await member(telegram);
    await answerTo(telegram, { ...where, text: 'long ago' });
    const running = model.hold('running');
    await tell(telegram, { ...where, text: 'running' }, { ...where, text: 'queued' });
    await running.reached();

    expect(await answerTo(telegram, { ...where, text: '/new' })).toMatch(/new conversation/);
    await tell(telegram, { ...where, text: 'afresh' }, { ...where, text: 'and on' });
    running.release();
    await textsUpTo(telegram, where.thread, 're and on');

    expect(model.shownWith('queued')).toContain('user: long ago');
    expect(model.shownWith('and on')).toEqual(['user: afresh', 'assistant: re afresh', 'user: and on']);
  });

  it("stops one's own turn, and anyone's for an admin", async () => {
    const [asker, other, admin] = [await member(telegram), await member(telegram), await member(telegram, 'admin')];
    const group = { thread: someone().thread, group: true };
    const say = ({ from }: { from: number }, text: string) => answerTo(telegram, { ...group, from, text });

    expect(await say(asker, '/stop')).toMatch(/not working on anything/);
    for (const stopper of [asker, admin]) {
      const text = `for ${stopper.from}`;
      const turn = model.hold(text);
      await tell(telegram, { ...group, from: asker.from, text });
      await turn.reached();
      expect(await say(other, '/stop')).toMatch(/not working on anything/);
      expect(await say(stopper, '/stop')).toBe(STOPPED);
    }
  });

  it('stops a turn for someone who is over their quota, and draws no more answers than other words', async () => {
    const chat = new ProgramThread(bot, 'open');
    const turn = model.hold('the only one');
    await chat.say('the only one');
    await turn.reached();
    await chat.say('/stop');
    await chat.nth('notice');
    for (const text of ['/stop', '/stop', '/help']) await chat.say(text);
    await deployment.settled();

    expect((await chat.all()).map(({ notice }) => notice)).toEqual(['cancelled']);
  });

  it('files a ticket as the sender, split at the first bar, once however often it is delivered', async () => {
    const where = await member(telegram);
    const delivery = telegram.say({ ...where, text: '/ticket  The *printer*\0 | is on | fire ' });
    await delivery.accepted();
    delivery.repeat();
    const answer = await until(() => textsIn(telegram, where.thread)[1]);

    expect(await answerTo(telegram, { ...where, text: '/ticket | no title' })).toMatch(/needs a title/);
    const [ticket, ...more] = await ticketsOf(`user:${where.id}`);
    expect(more).toEqual([]);
    expect(ticket).toMatchObject({
      title: 'The *printer*',
      description: 'is on | fire',
      reporter_name: `User${where.from}`,
      status: 'open',
      thread_id: expect.any(String),
    });
    expect(answer).toContain(`https://bot.example.com/open/workspaces/default/tickets/${ticket.id}`);
    expect(answer).toMatch(new RegExp(`T-${ticket.number}.*: The \\*printer\\*`));
  });

  it('files the ticket of someone in allowFrom as theirs, and shows the public no link', async () => {
    const chat = new ProgramThread(bot, 'open', 'visitor');
    await chat.say('/ticket Only a title');

    expect((await chat.nth('notice')).text).toMatch(/^Filed T-\d+: Only a title$/);
    expect(await ticketsOf('open:visitor')).toMatchObject([{ description: '' }]);
  });
});

describe("a platform's own command", () => {
  async function command(where: ReturnType<typeof someone>, text: string, group = true) {
    const mine = () => slack.api.privateAnswers.filter(({ user }) => user === slack.senderId(where.from));
    const before = mine().length;
    slack.command({ ...where, group, text }, { command: '/desk' });
    return until(() => mine()[before]);
  }

  it('is answered privately, by the name that it has been given', async () => {
    const where = someone();
    const { text: help } = await command(where, '');

    expect(help).toMatch(/`\/desk new`[^]*`\/desk link .*Slack/);
    expect((await command(where, 'dance')).text).toMatch(/^I do not know the command `dance`[^]*`\/desk new`/);
    expect((await command(where, 'ticket Mine')).text).toMatch(/do not know you.*`\/desk link /);
    expect(slack.shown(where.thread)).toEqual([]);
  });

  it('links an account, and answers a ticket with a finished card', async () => {
    const where = someone();
    const id = await people.add('Filer', 'member');
    expect((await command(where, `LINK ${await people.codeFor(id, 'slack')}`)).text).toMatch(/linked to Filer/);

    const { card } = await command(where, 'ticket Broken door | It squeaks');

    const [ticket] = await ticketsOf(`user:${id}`);
    expect(card).toMatchObject({
      title: `T-${ticket.number}`,
      rows: [{ title: 'Broken door', status: 'complete' }],
      link: expect.stringContaining(ticket.id),
    });
  });

  it('stops a turn and starts afresh in a direct conversation', async () => {
    const where = await member(slack);
    const turn = model.hold('in private');
    await tell(slack, { ...where, text: 'in private' });
    await turn.reached();

    slack.command({ ...where, text: 'stop' });
    await textsUpTo(slack, where.thread, STOPPED);
    await command(where, 'new', false);
    await answerTo(slack, { ...where, text: 'from scratch' });

    expect(model.shownWith('from scratch')).toEqual(['user: from scratch']);
  });
});
