import { expect, it } from '@jest/globals';
import { agentOn, startBot, startScriptedModel } from './support/index.js';

it('describes its routes to anyone, and serves them to nobody without a token', async () => {
  const { bot } = await startBot({ 'agent.json': agentOn(await startScriptedModel()) });
  expect((await bot.get('/console/api/openapi.json')).body.paths['/me'].get['x-access']).toBe('guest');
  expect((await bot.get('/console/api/me')).status).toBe(401);
  expect((await bot.post('/console/api/invitations/accept', { secret: 'none' })).status).toBe(404);
  expect((await bot.get('/open/workspaces/a/channels/b')).text).toContain('/console/a/conversations/b');
});
