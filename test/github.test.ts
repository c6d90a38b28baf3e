import { startFakeGitHub, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  Deployment,
  openTo,
  pointAt,
  startScriptedModel,
  tell,
  textsUpTo,
} from './support/index.js';

it('answers once what collaborators wrote while it was down, as an App and with a token', async () => {
  const model = await startScriptedModel();
  const [app, token] = await Promise.all([
    closedAtEnd(startFakeGitHub({ asApp: true })),
    closedAtEnd(startFakeGitHub()),
  ]);
  const platforms = Object.entries({ app, token });
  const files = platforms.map(([name, fake]) => [
    `gateways/${name}.json`,
    openTo(fake, { allowFrom: ['collaborators'] }),
  ]);
  const deployment = await Deployment.of(
    { 'agent.json': agentOn(model), ...Object.fromEntries(files) },
    { ...app.env, ...token.env },
  );

  let bot = await deployment.up();
  for (const [name, fake] of platforms) {
    fake.repository.permissions.set(Number(fake.senderId(1)), 'write');
    pointAt(bot, fake, name);
    await tell(fake, { thread: 1, text: 'before' });
    await textsUpTo(fake, 1, 're before');
  }
  await until(
    async () => (await deployment.count("channel_notes WHERE key = 'host:caught-up' OR key LIKE 'repository:%'")) === 3,
  );
  await bot.stop();

  const missed = platforms.map(([, fake]) => {
    fake.say({ thread: 1, from: 2, text: 'from a stranger' });
    return fake.say({ thread: 1, text: 'meanwhile' });
  });
  bot = await deployment.up();
  for (const [index, [name, fake]] of platforms.entries()) {
    await textsUpTo(fake, 1, 're meanwhile');
    pointAt(bot, fake, name);
    await missed[index]!.accepted();
    await tell(fake, { thread: 1, text: 'after' });
    const answers = (await textsUpTo(fake, 1, 're after')).filter((text) => text.startsWith('re '));
    expect(answers).toEqual(['re before', 're meanwhile', 're after']);
  }
});
