import { DEFAULT_NOTICES as NOTICES } from '@gatehouse/core';
import { REMOTE_PROTOCOLS, type RemoteProtocol, startFakeRemote, startFakeSlack, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import { closedAtEnd, Deployment, mockThread, openTo, tell } from './support/index.js';

async function start(protocol: RemoteProtocol) {
  const slack = await closedAtEnd(startFakeSlack());
  const agent = await closedAtEnd(startFakeRemote(protocol));
  const deployment = await Deployment.of(
    {
      'agent.json': {
        name: 'front',
        remote: agent.remote,
        groups: { staff: ['chat:user'] },
        approvals: { deploy: { expiresIn: '1h' } },
      },
      'gateways/chat.json': { type: 'mock', allowFrom: ['user'], quota: false },
      'gateways/hasty.json': { type: 'mock', allowFrom: ['user'], gatewaySession: { policy: 'interrupt' } },
      'gateways/slack.json': openTo(slack, { allowFrom: [slack.senderId(1)] }),
      'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
    },
    { ...agent.env, ...slack.env },
  );
  const stack = {
    protocol,
    slack,
    deployment,
    script: agent.script,
    bot: await deployment.up(),
    chat: (thread: string, connection = 'chat') => mockThread(stack.bot, connection, thread),
    /** Says it, and waits for a reply that has this text. */
    exchange: async (thread: string, text: string, expected: string) => {
      const before = (await stack.chat(thread).replies()).length;
      await stack.chat(thread).say(text);
      await until(async () => {
        const replies = (await stack.chat(thread).replies()).slice(before);
        if (replies.some((reply) => reply.includes(expected))) return true;
        if (replies.some((reply) => reply.startsWith('Sorry')))
          throw new Error(`${replies.join()}\n${stack.bot.output}`);
      });
    },
    begun: (work: string) => until(() => agent.script.begun.includes(work)),
    timesBegun: (work: string) => agent.script.begun.filter((each) => each === work).length,
  };
  return stack;
}

type Stack = Awaited<ReturnType<typeof start>>;
let stacks: Stack[];

beforeAll(async () => {
  stacks = await Promise.all(REMOTE_PROTOCOLS.map(start));
});

/** All three at once. */
const onEach = (test: (stack: Stack) => Promise<unknown>) => async () => {
  const outcomes = await Promise.allSettled(stacks.map(test));
  const failures = outcomes.flatMap((each, index) =>
    each.status === 'rejected' ? `${REMOTE_PROTOCOLS[index]}: ${each.reason.stack}` : [],
  );
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
};

it(
  'tells the agent who asks, keeps the conversation through a failed turn, and starts afresh on /new',
  onEach(async ({ exchange, script, chat, bot }) => {
    await exchange('history', 'one', 'Heard one');
    expect(script.heard.at(-1)?.caller).toMatchObject({
      person: { id: 'user' },
      groups: ['staff'],
      connection: 'chat',
    });
    await exchange('history', 'two', 'Heard one, two');
    await exchange('history', 'break it', NOTICES.failed);
    await exchange('history', 'three', 'Heard one, two, ');
    await exchange('history', '/new', NOTICES.startedAfresh);
    await exchange('history', 'four', 'Heard four');
    expect((await chat('history').replies()).at(-1)).toBe('Heard four');
    expect(bot.output).toContain('It broke, with [secret]');
  }),
);

it(
  "streams the answer, and shows the agent's tools on the card",
  onEach(async ({ slack, script }) => {
    const releases = [script.hold('think aloud'), script.hold('search logs')];
    await tell(slack, { thread: 1, text: 'think aloud' }, { thread: 2, text: 'search logs' });
    const row = (status: string) =>
      slack.shown(2).some(({ card }) => card?.rows.some((each) => each.title === 'search' && each.status === status));
    await until(
      () => slack.shown(1).some(({ text, growing }) => growing && text.includes('Let me')) && row('in_progress'),
    );
    for (const release of releases) release();
    await until(() => row('complete') && ![...slack.shown(1), ...slack.shown(2)].some(({ growing }) => growing));
    expect([1, 2].map((thread) => slack.shown(thread).map(({ text }) => text))).toEqual([
      ['Let me see. It is aloud.'],
      ['Found logs.'],
    ]);
  }),
);

it(
  "answers the agent's question with the next message",
  onEach(async ({ exchange, chat }) => {
    await exchange('question', 'choose region', 'Which region?');
    await exchange('question', 'north', 'Chose north.');
    await exchange('question', 'thanks', 'Heard choose region');
    expect((await chat('question').replies()).slice(0, 2)).toEqual(['Which region?', 'Chose north.']);
  }),
);

it(
  'runs nothing that is rejected, expires or is stopped while it waits, and the thread goes on',
  onEach(async ({ exchange, chat, script, deployment }) => {
    const ask = (name: string) => exchange(name, `deploy ${name}`, `"name": "${name}"`);
    await Promise.all(['rejected', 'expired', 'stopped'].map(ask));
    await deployment.sql(`UPDATE approvals SET expires_at = now() WHERE input LIKE '%expired%'`);
    await Promise.all([
      exchange('rejected', 'reject', 'Left rejected alone.'),
      chat('expired').repliesUpTo(NOTICES.approvalExpired),
      exchange('stopped', '/stop', NOTICES.cancelled),
    ]);
    await Promise.all(
      ['rejected', 'expired', 'stopped'].map((name) => exchange(name, 'next', `Heard deploy ${name}, next`)),
    );
    expect(script.begun.filter((work) => work.startsWith('deploy'))).toEqual([]);
  }),
);

it(
  'shows a caller who may not decide the waiting text, and never the request',
  onEach(async ({ bot, deployment }) => {
    const { status, text } = await bot.post('/agent/invoke', { input: 'deploy hidden', threadId: 'open' });
    expect([status, text]).toEqual([200, expect.stringContaining(NOTICES.waiting)]);
    expect(text).not.toContain('hidden');
    expect(await deployment.count(`approvals WHERE outcome IS NULL AND input LIKE '%hidden%'`)).toBe(1);
  }),
);

it(
  'cancels the remote run on /stop, and on a message that interrupts',
  onEach(async ({ script, chat, begun, exchange }) => {
    const works = ['search forever', 'think forever'];
    for (const work of works) script.hold(work);
    const hasty = chat('interrupted', 'hasty');
    await Promise.all([chat('stop').say('search forever'), hasty.say('think forever')]);
    await Promise.all(works.map(begun));
    await Promise.all([exchange('stop', '/stop', NOTICES.cancelled), hasty.say('newer')]);
    await until(() => script.cancelled.length === 2);
    expect(script.cancelled.toSorted()).toEqual(works);
    await Promise.all([
      exchange('stop', 'next', 'Heard search forever, next'),
      hasty.repliesUpTo('Heard think forever, newer'),
    ]);
  }),
);

it(
  'after a SIGKILL keeps a request open, rejoins what can be rejoined, and never repeats a tool',
  onEach(async (stack) => {
    const { script, chat, exchange, begun, timesBegun, deployment } = stack;
    const works = ['deploy midway', 'search midway', 'think midway'];
    const releases = works.map((work) => script.hold(work));
    await Promise.all([
      exchange('waits', 'deploy later', 'Approval needed'),
      exchange('approved', 'deploy midway', 'Approval needed').then(() => chat('approved').say('approve')),
      chat('tool').say('search midway'),
      chat('text').say('think midway'),
    ]);
    await Promise.all(works.map(begun));
    // The kill comes once the runner has stored what it heard. Of an AG-UI run with only text, it stores nothing.
    const isKnown = `state = 'running' AND transcript #> '{0,remote,run,remoteId}' IS NOT NULL`;
    await until(
      async () => (await deployment.count(`turns WHERE ${isKnown}`)) === (stack.protocol === 'ag-ui' ? 2 : 3),
    );

    await stack.bot.stop('SIGKILL');
    // One run ends while nobody listens, and the others once they have been taken over.
    releases[1]?.();
    stack.bot = await deployment.up();
    await exchange('waits', 'approve', 'Deployed later.');
    await until(async () => (await deployment.count('turns WHERE takeovers = 1')) === 3);
    for (const release of releases) release();

    const canRejoin = stack.protocol !== 'ag-ui';
    await chat('approved').repliesUpTo(canRejoin ? 'Deployed midway.' : NOTICES.failedMidway);
    await chat('tool').repliesUpTo(canRejoin ? 'Found midway.' : NOTICES.failedMidway);
    expect(await chat('text').repliesUpTo('Let me see. It is midway.')).toHaveLength(1);
    expect(['deploy later', ...works].map(timesBegun)).toEqual([1, 1, 1, canRejoin ? 1 : 2]);
    await Promise.all(['approved', 'tool'].map((thread) => exchange(thread, 'next', 'midway, next')));
  }),
);
