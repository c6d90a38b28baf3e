import { agentOn, openTo } from './bot-folder.js';
import { Deployment, type Service } from './deployment.js';
import { startPlatform } from './platforms.js';
import { obey, startObedientModel, toolFile } from './tool-bot.js';
import { lastUserText } from '@gatehouse/testing';
import type { Env } from './command.js';

/** A bot with a webhook, a poll, an exposure and a tool. Its model refuses the word "fail". */
export async function observedBot(env: Env = {}) {
  const [model, github, telegram] = await Promise.all([
    startObedientModel(),
    startPlatform('github'),
    startPlatform('telegram'),
  ]);
  model.respond = (request) => (lastUserText(request).endsWith('fail') ? { status: 400 } : obey(request));
  const deployment = await Deployment.of(
    {
      'agent.json': agentOn(model),
      'gateways/github.json': openTo(github),
      'gateways/telegram.json': openTo(telegram),
      'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
      ...toolFile('note'),
    },
    { ...github.env, ...telegram.env, ...env },
  );
  await deployment.command('migrate');
  return { deployment, model, github, telegram };
}

/** Of a process that was given `--metrics-port 0`. */
export async function metricsAddressOf(service: Service): Promise<string> {
  const [, port] = await service.prints(/metricsPort\W+(\d+)/);
  return `127.0.0.1:${port}`;
}
