import { startFakeTelegram, startFakeWhatsApp } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import {
  agentOn,
  answerTo,
  closedAtEnd,
  openTo,
  peopleOf,
  pointAt,
  someone,
  startBot,
  startScriptedModel,
  textsIn,
} from './support/index.js';

it("holds a removal and a member's limit on every platform and replica", async () => {
  const [telegram, whatsapp] = [await closedAtEnd(startFakeTelegram()), await closedAtEnd(startFakeWhatsApp())];
  const entry = { allowFrom: [], liveReplies: false, quota: undefined };
  const { deployment, bot } = await startBot(
    {
      'agent.json': agentOn(await startScriptedModel(), { limits: { changesPerMinute: 3 } }),
      'gateways/telegram.json': openTo(telegram, entry),
      'gateways/whatsapp.json': openTo(whatsapp, entry),
    },
    { ...telegram.env, ...whatsapp.env },
  );
  const people = await peopleOf(deployment);
  const [leaver, talker] = [someone(), someone()];
  const [leaverId, talkerId] = [await people.add('Leaver', 'member'), await people.add('Talker', 'member')];
  pointAt(bot, whatsapp, 'whatsapp');
  await people.link(leaverId, whatsapp, leaver);
  for (const platform of [telegram, whatsapp]) await people.link(talkerId, platform, talker);
  const replica = await deployment.up();
  pointAt(replica, whatsapp, 'whatsapp');
  // All are written in the same second, however long the test takes.
  const at = Date.now();

  expect(await answerTo(whatsapp, { ...leaver, text: 'first' })).toBe('re first');
  await people.setRole(leaverId, null);
  expect(await answerTo(whatsapp, { ...leaver, text: 'second' })).toMatch(/not a member/);
  for (const text of ['a', 'b'])
    await telegram.sayWith({ ...talker, text }, { date: Math.floor(at / 1000) }).accepted();
  await deployment.settled();

  await bot.stop();
  expect(await answerTo(whatsapp, { ...leaver, text: 'third' })).toMatch(/not a member/);
  for (const text of ['c', 'd', 'e']) await whatsapp.say({ ...talker, text, at }).accepted();
  await deployment.settled();
  await telegram.sayWith({ ...talker, text: 'f' }, { date: Math.floor(at / 1000) }).accepted();
  await deployment.settled();

  const tooFast = expect.stringMatching(/faster than/);
  expect(textsIn(whatsapp, talker.thread).slice(1).sort()).toEqual([tooFast, 're c']);
  expect(textsIn(telegram, talker.thread).slice(1)).toEqual(['re a', 're b', tooFast]);
  expect((await people.auditOf(`user:${leaverId}`)).map(({ action }) => action)).toEqual([
    'link.create',
    'message.refuse',
    'message.refuse',
  ]);
});
