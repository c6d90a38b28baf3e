import { replyDraft, startFakeEmail, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { agentOn, closedAtEnd, openTo, runsIn, startBot, startObedientModel, toolFile } from './support/index.js';

it('takes a reply to a request as its decision whatever the clock says, and a command in it as a command', async () => {
  const email = await closedAtEnd(startFakeEmail());
  const { deployment } = await startBot(
    {
      'agent.json': agentOn(await startObedientModel()),
      'gateways/mail.json': openTo(email, { allowFrom: [email.senderId(1)] }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    email.env,
  );
  const mailWith = (words: RegExp) => until(() => email.sent.find(({ text = '' }) => words.test(text)));
  email.say({ thread: 1, text: 'refund 1' });
  const request = await mailWith(/Approval needed/);
  // The mail server's clock is an hour behind ours.
  await deployment.sql(`UPDATE approvals SET asked_at = asked_at + interval '1 hour'`);

  email.deliver(replyDraft(request, '/link 234567'));
  await mailWith(/That code does not work/);
  email.deliver(replyDraft(request, 'approve Z9ZZZ'));
  await mailWith(/no such request/);
  email.deliver(replyDraft(request, 'approve'));
  await mailWith(/did refund 1/);

  expect(runsIn(deployment.folder)).toEqual(['refund 1']);
  expect(
    await deployment.sql(
      `SELECT text FROM messages WHERE id::text = (SELECT votes -> 0 ->> 'messageId' FROM approvals)`,
    ),
  ).toEqual([{ text: 'approve' }]);
  expect(await deployment.count(`messages WHERE text LIKE '%234567%'`)).toBe(0);
});
