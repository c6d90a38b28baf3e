import { Coordination } from '@gatehouse/coordination';
import {
  type FakePlatform,
  startFakeDiscord,
  startFakeEmail,
  startFakeModel,
  startFakeSlack,
  startFakeTelegram,
  until,
} from '@gatehouse/testing';
import { agentOn, openTo } from './bot-folder.js';
import { closedAtEnd } from './clean-up.js';
import { Deployment, type Service } from './deployment.js';
import { silentLog } from './servers.js';

/** A bot on four platforms that it dials out to, with the given services and one connector, which holds them all. */
export async function startDiallingBot(services: string[]) {
  const model = await closedAtEnd(startFakeModel());
  const slack = await closedAtEnd(startFakeSlack());
  const discord = await closedAtEnd(startFakeDiscord());
  const mail = await closedAtEnd(startFakeEmail());
  const sentTexts: FakePlatform['shown'] = (thread) =>
    mail.shown(thread).map((shown) => ({ ...shown, text: shown.text.replace(/<[^>]*>/g, '').trim() }));
  const platforms: Record<string, FakePlatform> = {
    telegram: await closedAtEnd(startFakeTelegram()),
    slack,
    discord,
    email: { ...mail, shown: sentTexts },
  };
  const types = Object.keys(platforms);
  const deployment = await Deployment.of(
    {
      'agent.json': agentOn(model, { gatewaySession: { maxQueueDepth: 0 } }),
      ...Object.fromEntries(Object.entries(platforms).map(([type, fake]) => [`gateways/${type}.json`, openTo(fake)])),
    },
    Object.assign({}, ...Object.values(platforms).map(({ env }) => env)),
  );
  await deployment.command('migrate');
  const { leases } = await closedAtEnd(Coordination.connect(deployment.servers.urls.redis, silentLog));
  const [first] = await Promise.all(['connector', ...services].map((service) => deployment.run(service)));

  async function untilHeldBy(connector: Service): Promise<void> {
    for (const type of types) {
      await until(async () => (await leases.holders(`connector:${type}`))[type]?.includes(`:${connector.child.pid}:`));
      await connector.prints(new RegExp(`"connection":"${type}".*"Connected"`));
    }
  }
  await untilHeldBy(first as Service);
  return { model, platforms, slack, discord, deployment, holder: first as Service, untilHeldBy };
}
