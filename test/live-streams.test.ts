import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import {
  type FakeDiscord,
  type FakePlatform,
  type FakeSlack,
  sendJson,
  startFakeDiscord,
  startFakeSlack,
  startFakeTelegram,
  until,
} from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  openTo,
  type ScriptedModel,
  startBot,
  startScriptedModel,
  textsIn,
  textsUpTo,
  toolFile,
} from './support/index.js';

const WORKSPACES = ['staff', 'public', 'no-stream', 'no-cards', 'no-typing', 'fussy', 'limited'] as const;
const slack = {} as Record<(typeof WORKSPACES)[number], FakeSlack>;
let discord: FakeDiscord;
let telegram: any;
let model: ScriptedModel;
let deployment: Deployment;

beforeAll(async () => {
  model = await startScriptedModel();
  for (const name of WORKSPACES) slack[name] = await closedAtEnd(startFakeSlack());
  discord = await closedAtEnd(startFakeDiscord());
  telegram = await closedAtEnd(startFakeTelegram());
  const entries = WORKSPACES.map((name) => [
    `gateways/${name}.json`,
    openTo(slack[name], { audience: name === 'public' ? 'public' : 'staff' }),
  ]);
  ({ deployment } = await startBot(
    {
      'agent.json': agentOn(model, { publicUrl: 'https://bot.example.com' }),
      ...Object.fromEntries(entries),
      'gateways/discord.json': openTo(discord),
      'gateways/telegram.json': openTo(telegram),
      ...toolFile('search', { waits: true }),
    },
    { ...slack.staff.env, ...discord.env, ...telegram.env },
  ));
});

const shows = (platform: FakePlatform, thread: number, text: string) =>
  until(() => textsIn(platform, thread).at(-1)?.includes(text));

/** Asks, and gives the stream into which the test writes the model's answer, once its start is shown. */
async function growing(platform: FakePlatform, thread: number, start = 'One ') {
  const answer = new PassThrough({ objectMode: true });
  model.on(`question ${thread}`, { text: answer });
  platform.say({ thread, text: `question ${thread}` });
  answer.write(start);
  await shows(platform, thread, start.trim().slice(-20));
  return answer;
}

/** The thread's messages, once its one turn has ended and its reply is sent. */
async function finished(platform: FakePlatform, thread: number) {
  const reply = `deliveries d JOIN messages m ON m.id = d.message_id WHERE m.text = $1 AND d.state = 'sent'`;
  await until(() => deployment.count(reply, `question ${thread}`));
  expect(platform.shown(thread).filter(({ growing }) => growing)).toEqual([]);
  return platform.shown(thread);
}

const trimmed = (messages: { text: string }[]) => messages.map(({ text }) => text.trim());
const paragraphOf = (letter: string, words: number) => Array.from({ length: words }, (_, n) => letter + n).join(' ');

it.concurrent('rolls a stream over at a paragraph before it is too big', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((letter) => paragraphOf(letter, 1000));
  const answer = await growing(slack.staff, 1, `${a} `);
  answer.write(`\n\n${b} `);
  await shows(slack.staff, 1, 'b999');
  answer.end(`\n\n${c}`);

  const messages = await finished(slack.staff, 1);
  expect(messages[0]).toMatchObject({ text: `${a} \n\n`, growing: false });
  expect(trimmed(messages).join(' ').split(/\s+/)).toEqual([a, b, c].join(' ').split(' '));
});

it.concurrent('rolls a stream over before it is too old, and leaves no row spinning in it', async () => {
  const answer = await growing(slack.staff, 2, 'One two ');
  const age = `UPDATE drafts SET shown = jsonb_set(shown, '{current,stream,startedAt}', '0')
    WHERE claimed_until IS NULL AND shown #>> '{current,stream,card,title}' = 'question 2' RETURNING id`;
  await until(async () => (await deployment.sql(age)).length);
  answer.write('three ');
  await until(() => slack.staff.shown(2)[0]?.growing === false);
  answer.write('four ');
  await until(() => slack.staff.shown(2)[1]?.text.includes('four') && slack.staff.isTyping(2));
  answer.end('five');

  const messages = await finished(slack.staff, 2);
  expect(messages.map(({ text }) => text).join('')).toBe('One two three four five');
  expect(messages.map(({ card }) => card?.rows[0]?.status)).toEqual(['complete', 'complete']);
});

function searchTwice(platform: FakeSlack, thread: number) {
  const query = { amount: thread, query: 'late\norders' };
  const toolCalls = [query, { amount: -1 }].map((input) => ({ name: 'search', arguments: input }));
  model.on(`question ${thread}`, { reasoning: 'Hmm. '.repeat(100), toolCalls }, 'Found');
  platform.say({ thread, text: `question ${thread}` });
  return () => writeFileSync(join(deployment.folder, `search-${thread}.go`), '');
}

it.concurrent('shows staff a row for the thought and for each tool call, and no output', async () => {
  const finishTool = searchTwice(slack.staff, 3);
  await until(() => slack.staff.shown(3)[0]?.card?.rows[2]?.status === 'in_progress');
  expect(slack.staff.shown(3)[0]?.card?.rows[0]?.status).toBe('in_progress');
  finishTool();

  const [message, ...others] = await finished(slack.staff, 3);
  expect([message?.text, others]).toEqual(['Found', []]);
  expect(message?.card?.link).toMatch(/^https:\/\/bot\.example\.com\/open\//);
  expect(message?.card?.rows.map(({ title, status, detail }) => [title, status, detail])).toEqual([
    ['Working on it…', 'complete', undefined],
    ['Thinking…', 'complete', `${'Hmm. '.repeat(51)}…`],
    ['search', 'complete', 'late orders'],
    ['search', 'error', undefined],
  ]);
});

it.concurrent('shows the public no thought, no tool and no link', async () => {
  const finishTool = searchTwice(slack.public, 4);
  await until(() => slack.public.shown(4)[0]?.card);
  finishTool();

  expect((await finished(slack.public, 4))[0]?.card).toEqual({
    title: 'question 4',
    rows: [{ id: 'work', title: 'Working on it…', status: 'complete' }],
  });
  expect(JSON.stringify(slack.public.api.calls)).not.toMatch(/Hmm|search|orders|example\.com/);
});

it.concurrent('ends the card of a failed turn in an error, with a note', async () => {
  model.on('question 5', { status: 400 });
  slack.staff.say({ thread: 5, text: 'question 5' });

  const [message] = await finished(slack.staff, 5);
  expect(message?.card?.rows).toMatchObject([{ status: 'error', detail: expect.any(String) }]);
});

/** One whole reply. Gives what it had while it grew, and the calls that it took. */
async function converse(platform: FakeSlack, thread: number, midway = () => {}) {
  const before = platform.api.calls.length;
  const answer = await growing(platform, thread);
  const [draft] = platform.shown(thread);
  const had = { cards: !!draft?.card, stream: !!draft?.growing, typing: platform.isTyping(thread) };
  midway();
  answer.end('two');
  expect(trimmed(await finished(platform, thread))).toEqual(['One two']);
  await until(() => !platform.isTyping(thread));
  return { had, calls: JSON.stringify(platform.api.calls.slice(before)) };
}

it.concurrent.each([
  ['stream', 10, /startStream/],
  ['cards', 20, /task_update|task_card/],
  ['typing', 30, /setStatus/],
] as const)('goes without %s alone, asks for it no more, and says so in status', async (capability, thread, asks) => {
  const name = `no-${capability}` as const;
  const platform = slack[name];
  const withhold = () => platform.withhold(capability);
  // The fake's refusal of a card in a stream is not one that lasts. That of the edit which mends the stream is.
  if (capability !== 'cards') withhold();
  await converse(platform, thread, withhold);

  const { had, calls } = await converse(platform, thread + 1);
  expect(had).toEqual({ cards: true, stream: true, typing: true, [capability]: false });
  expect(calls).not.toMatch(asks);
  const { connections } = await deployment.status();
  expect(connections.find((each: any) => each.name === name).refused).toEqual({
    [capability]: expect.stringMatching(/feature_not_enabled|unknown_method/),
  });
});

it.concurrent('streams without a card that is refused, and tries one again in the next reply', async () => {
  slack.fussy.interceptNext('chat.startStream', 'invalid_chunks');
  expect((await converse(slack.fussy, 14)).had).toEqual({ cards: false, stream: true, typing: true });
  expect((await converse(slack.fussy, 15)).had).toEqual({ cards: true, stream: true, typing: true });
});

it.concurrent('grows a reply on Discord by edits, into a second message when the first is full', async () => {
  const [a, b] = ['a', 'b'].map((letter) => paragraphOf(letter, 300));
  const answer = await growing(discord, 6, `${a}\n\nb0 `);
  answer.write('b1 ');
  await shows(discord, 6, 'b0 b1');
  answer.end(b?.slice('b0 b1 '.length));

  expect(trimmed(await finished(discord, 6))).toEqual([a, b]);
});

it.concurrent('after a rate limit on an edit, stops growing replies and still sends final answers', async () => {
  const answer = await growing(telegram, 7);
  telegram.interceptNext('editMessageText', (response: any) =>
    sendJson(response, 429, { ok: false, error_code: 429, description: 'Slow down', parameters: { retry_after: 600 } }),
  );
  answer.write('two ');
  await until(() => telegram.callsOf('editMessageText').length);
  answer.write('three ');
  // By the time that another connection has shown two steps, this one would have shown its next.
  const other = await growing(slack.staff, 8);
  other.write('two ');
  await shows(slack.staff, 8, 'two');
  other.end();
  expect(telegram.callsOf('editMessageText')).toHaveLength(1);
  answer.end('four');

  expect(await textsUpTo(telegram, 7, 'One two three four')).toHaveLength(1);
});

it.concurrent('waits out a rate limit on the end of a stream, and ends it whole', async () => {
  const answer = await growing(slack.limited, 9);
  slack.limited.interceptNext('chat.stopStream', 'ratelimited');
  answer.end('two');

  expect(trimmed(await finished(slack.limited, 9))).toEqual(['One two']);
  expect(await deployment.count(`deliveries WHERE connection = 'limited' AND error LIKE '%ratelimited%'`)).toBe(1);
});

it('lets no late edit overwrite the final answer, with two egress replicas', async () => {
  await deployment.run('egress');
  const platform = slack['no-stream'];
  platform.withhold('stream');
  const answer = await growing(platform, 40);
  const lateEdit = Promise.withResolvers<void>();
  platform.interceptNext('chat.update', lateEdit.promise);
  answer.write('two ');
  await until(() => platform.api.interceptions.size === 0);
  answer.end('three');
  await until(() => deployment.count(`deliveries WHERE text = 'One two three' AND (attempt > 4 OR state = 'sent')`));
  lateEdit.resolve();

  await finished(platform, 40);
  await until(async () => (await deployment.count('drafts WHERE claimed_until > now()')) === 0);
  expect(textsIn(platform, 40)).toEqual(['One two three']);
});
