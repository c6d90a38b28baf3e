import { until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import { type AdministeredBot, jsonOf, MOCK, mockThread, openTo, startAdministeredBot } from './support/index.js';

let started: AdministeredBot;
const thread = (name: string) => mockThread(started.bot, 'chat', name);
const callsAbout = async (id: string) => (await thread('staff').replies()).filter((text) => text.includes(id));

beforeAll(async () => {
  const files = {
    'gateways/chat.json': openTo(MOCK),
    'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
    'tools/person.ts': `export default { description: 'Call staff', run: (_, { handoff }) => handoff() ?? 'called' };`,
  };
  started = await startAdministeredBot(files, {}, { handoff: { sendTo: { connection: 'chat', chat: 'staff' } } });
});

it('stops the running turn on "thread pause", keeps what waits or comes, and calls staff once', async () => {
  const { model, deployment, owner } = started;
  const customer = thread('one');
  const held = model.hold('first');
  await customer.say('first', 'second');
  await held.reached();
  await deployment.stored();
  const { id } = await owner.conversationTitled('first');

  await jsonOf(deployment, 'thread', 'pause', 'chat:one', '--reason', 'Upset');
  await customer.say('third');
  await until(async () => (await callsAbout(id)).length);
  await deployment.wipeRedis();
  await customer.say('fourth');
  await deployment.settled();
  expect(await customer.replies()).toEqual(['A colleague will take it from here.']);
  expect(await jsonOf(deployment, 'thread', 'list')).toMatchObject([{ conversation: id, key: 'one', reason: 'Upset' }]);

  await jsonOf(deployment, 'thread', 'resume', id, '--answer');
  expect(await customer.repliesUpTo('re fourth')).toHaveLength(2);
  expect(model.shownWith('fourth')).toEqual(['first', 'second', 'third', 'fourth'].map((text) => `user: ${text}`));
  expect(await callsAbout(id)).toHaveLength(1);
});

it('takes the thread back when staff stay silent, and answers only what they have not', async () => {
  const { deployment, owner } = started;
  for (const name of ['left', 'served']) {
    await thread(name).say(name);
    await thread(name).repliesUpTo(`re ${name}`);
    const { id } = await owner.conversationTitled(name);
    await owner.ok('POST', `conversations/${id}/pause`, { resumeAfter: '1h' });
    await thread(name).say('anyone?');
    if (name === 'served') await owner.ok('POST', `conversations/${id}/messages`, { text: 'here', toAgent: false });
  }
  await deployment.settled();
  await deployment.sql(`UPDATE handoffs SET paused_at = paused_at - interval '2 hours'`);

  await thread('left').repliesUpTo('re anyone?');
  expect(await owner.list('handoffs')).toMatchObject([{ key: 'served' }]);
  await deployment.sql(`UPDATE messages SET stored_at = stored_at - interval '2 hours'`);
  await until(async () => (await owner.list('handoffs')).length === 0);
  await deployment.settled();
  expect(await thread('served').replies()).toEqual(['re served', expect.stringContaining('here')]);
});

it('refuses to pause a conversation in which staff could not answer', async () => {
  const { model, bot, owner } = started;
  model.on('by call', { toolCalls: [{ name: 'person', arguments: {} }] });
  await bot.post('/agent/invoke', { input: 'by call' });
  expect(model.shownWith('by call').at(-1)).toContain('Staff cannot take over');
  const { id } = await owner.conversationTitled('by call');
  expect((await owner.call('POST', `conversations/${id}/pause`, {})).status).toBe(409);
});
