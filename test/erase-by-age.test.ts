import { until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { dumpOf, MOCK, mockThread, openTo, startAdministeredBot, toolFile } from './support/index.js';

it('deletes what is old, in more than one batch, and nothing that is unfinished', async () => {
  const { model, bot, deployment, owner } = await startAdministeredBot(
    { 'gateways/chat.json': openTo(MOCK), ...toolFile('refund') },
    {},
    { retention: { messages: '2s', audit: '2s' }, approvals: { refund: { approvers: ['role:admin'] } } },
  );
  const held = model.hold('running');
  model.on('undecided', { toolCalls: [{ name: 'refund', arguments: { amount: 7 } }] });
  for (const text of ['running', 'undecided', 'finished']) await mockThread(bot, 'chat', text).say(text);
  await until(() => model.callsFor('finished').length);
  await deployment.sql(
    `INSERT INTO audit (workspace_id, actor, actor_name, action, subject) SELECT 'default', '', '', '', '' FROM generate_series(1, 2500)`,
  );

  await until(async () => !(await dumpOf(deployment)).includes('finished') && (await deployment.count('audit')) === 0);
  expect(await deployment.sql('SELECT text FROM messages ORDER BY text')).toEqual([
    { text: 'running' },
    { text: 'undecided' },
  ]);

  held.release();
  const [request] = await owner.list('approvals');
  await owner.ok('POST', `approvals/${request.id}/decisions`, { decision: 'approve' });
  await until(() => JSON.stringify(model.requests).includes('did refund 7'));
  for (const table of ['messages', 'turns', 'deliveries', 'approvals', 'threads'])
    await until(async () => (await deployment.count(table)) === 0);
});
