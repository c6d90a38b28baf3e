import { startFakeModel, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { agentOn, closedAtEnd, MOCK, mockThread, openTo, startBot, startScriptedModel } from './support/index.js';

const to = (chat: string) => ({ connection: 'chat', chat });
const yearly = { cron: '0 0 1 1 *' };

it('runs each due time once on two replicas, and after an outage runs or skips what was missed', async () => {
  const model = await startScriptedModel();
  const { deployment, bot } = await startBot({
    'agent.json': agentOn(model),
    'gateways/chat.json': { type: 'mock' },
    'schedules/often.json': { cron: '* * * * * *', prompt: 'tick', to: to('often') },
    'schedules/late.json': { ...yearly, prompt: 'late', to: to('late') },
    'schedules/skipped.json': { ...yearly, prompt: 'skipped', to: to('skipped'), missed: 'skip' },
    'schedules/ownerless.json': { ...yearly, prompt: 'nobody', to: 'owner' },
    'schedules/failing.json': { ...yearly, prompt: 'failing', to: to('failing') },
  });
  const replica = await deployment.up();
  const before = (await mockThread(bot, 'chat', 'often').replies()).length;
  await until(async () => (await mockThread(bot, 'chat', 'often').replies()).length >= before + 3);
  await Promise.all([bot.stop(), replica.stop()]);

  const dues = (await deployment.sql('SELECT platform_id AS id FROM messages')).map(({ id }) => id);
  expect(dues.filter((id) => !/^ask:often:.*\.000Z$/.test(id))).toEqual([]);
  expect(model.callsFor('tick').length).toBeLessThanOrEqual(dues.length);

  // As if the bot had been down for three years.
  await deployment.sql(
    `UPDATE channel_notes SET value = jsonb_set(value, '{upTo}', to_jsonb($1::bigint)) WHERE key <> 'often'`,
    Date.now() - 3 * 366 * 86_400_000,
  );
  model.on('failing', { status: 400 }, { status: 400 });
  const restarted = await deployment.up();

  expect(await mockThread(restarted, 'chat', 'late').repliesUpTo('re late')).toEqual(['re late']);
  await mockThread(restarted, 'chat', 'failing').repliesUpTo(
    'Sorry, the schedule `failing` could not be run this time.',
  );
  await restarted.prints(/Skipped a run/);
  await restarted.prints(/A schedule could not run/);
  expect(model.callsFor('skipped')).toEqual([]);
  const listed = JSON.parse((await deployment.command('schedule', 'list', '--json')).stdout);
  expect(listed.find(({ name }: any) => name === 'ownerless').lastError).toMatch(/gatehouse pair/);
  expect(await deployment.command('schedule', 'run', 'failing')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The run failed'),
  });
});

it('sends a text once for each key, which the agent then knows that it said', async () => {
  const model = await startScriptedModel();
  const { deployment, bot } = await startBot({ 'agent.json': agentOn(model), 'gateways/chat.json': openTo(MOCK) });
  const send = (...args: string[]) => deployment.command('send', ...args);

  expect(await send('chat:t', '/new {text}', '--key', 'k')).toMatchObject({ code: 0, stdout: 'Sent.\n' });
  const [again, other, nowhere] = await Promise.all([
    send('chat:t', '/new {text}', '--key', 'k'),
    send('chat:t', 'other', '--key', 'k'),
    send('nothing:t', 'x'),
  ]);
  const thread = mockThread(bot, 'chat', 't');
  await thread.say('what?');

  expect([again.code, other.code, nowhere.code]).toEqual([0, 1, 1]);
  expect(other.stderr).toContain('used for another message');
  expect(await thread.repliesUpTo('re what?')).toEqual(['/new {text}', 're what?']);
  expect(model.shownWith('what?').slice(1)).toEqual(['assistant: /new {text}', 'user: what?']);
});

it('collects what comes during a turn into the next, and falls back only before any output', async () => {
  const model = await startScriptedModel();
  const spare = await closedAtEnd(startFakeModel({ apiKey: 'the-spare-key', respond: () => 'from the fallback' }));
  const agent = agentOn(model, { gatewaySession: { policy: 'collect', maxQueueDepth: 1 } });
  Object.assign(agent.model, { fallback: { ...agentOn(spare).model, apiKeyEnvVar: 'SPARE_KEY' } });
  const { deployment, bot } = await startBot(
    { 'agent.json': agent, 'gateways/chat.json': openTo(MOCK) },
    { SPARE_KEY: 'the-spare-key' },
  );
  const thread = mockThread(bot, 'chat', 'collected');
  const first = model.hold('one');
  await thread.say('one');
  await first.reached();
  await thread.say('two', 'three', 'four');
  await deployment.stored();
  first.release();

  expect(await thread.repliesUpTo('re four')).toEqual(['re one', 're four']);
  expect(model.shownWith('four').slice(2)).toEqual(['user: two', 'user: three', 'user: four']);

  model.on('down', { status: 401 });
  model.on('broken', { text: 'half', ending: 'cut' });
  const failing = mockThread(bot, 'chat', 'failing');
  await failing.say('down');
  await failing.repliesUpTo('from the fallback');
  await failing.say('broken');
  expect(await until(async () => (await failing.replies())[1])).toMatch(/could not answer/);
  expect(spare.requests).toHaveLength(1);
});
