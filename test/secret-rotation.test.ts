import { createHmac } from 'node:crypto';
import { startFakeGitHub, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { closedAtEnd, Deployment, signed, writeFiles } from './support/index.js';

it('refuses no webhook while its secret is rotated under traffic', async () => {
  const github = await closedAtEnd(startFakeGitHub());
  const secretOf = (version: number) => `webhook-secret-${version}`;
  const deployment = await Deployment.of(
    {
      'agent.json': { name: 'rotating' },
      'agent.ts': `export default () => 'ok';`,
      'gateways/github.json': { ...github.connection, webhookSecretEnvVar: undefined, webhookSecretFile: 'secret' },
      'gateways/http.json': { type: 'http', secretFile: 'secret' },
      secret: secretOf(0),
    },
    github.env,
  );
  await deployment.command('migrate');
  const webhooks = await deployment.run('webhooks');
  const post = async (version: number) => {
    const body = JSON.stringify({ text: 'hello', zen: 'ping' });
    const signature = `sha256=${createHmac('sha256', secretOf(version)).update(body).digest('hex')}`;
    const answers = await Promise.all([
      webhooks.post('/webhooks/github', body, { 'x-github-event': 'ping', 'x-hub-signature-256': signature }),
      webhooks.post('/gateways/http/events', body, signed(secretOf(version), body)),
    ]);
    return answers.map(({ status }) => (status < 300 ? 'taken' : status));
  };

  let version = 0;
  const outcomes: unknown[] = [];
  // Some senders change over at once, and the others lag behind.
  const traffic = [0, 0, 1, 1].map(async (lag) => {
    while (version < 4) outcomes.push(...(await post(Math.max(0, version - lag))));
  });
  while (version < 4) {
    const sent = outcomes.length;
    await until(() => outcomes.length > sent + 40);
    writeFiles(deployment.folder, { secret: secretOf(++version) });
  }
  await Promise.all(traffic);

  expect(new Set(outcomes)).toEqual(new Set(['taken']));
  expect(await post(9)).toEqual([401, 401]);
});
