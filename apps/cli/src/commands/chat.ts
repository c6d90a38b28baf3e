import { randomUUID } from 'node:crypto';
import { Asker } from '@gatehouse/api';
import { Desk } from '@gatehouse/approvals';
import { type Bot, loadBot } from '@gatehouse/config';
import { Files } from '@gatehouse/files';
import { PARTITION_LEASES } from '@gatehouse/orchestrator';
import { runningServers } from '@gatehouse/servers';
import { Logger } from '@gatehouse/telemetry';
import { attachTo } from '../hosting/running-bot.js';
import { dataDirOf, knownUrls } from '../hosting/server-urls.js';
import { whenToldToStop } from '../hosting/stop-signal.js';
import { startWholeStack } from '../hosting/whole-stack.js';
import { Conversation } from '../terminal/conversation.js';

/** Joins the running bot, or else runs what a conversation needs for as long as it lasts. */
async function reach(bot: Bot, stack: AsyncDisposableStack, log: Logger): Promise<{ asker: Asker; desk: Desk }> {
  const { nats, redis, database } = await knownUrls(bot.folder);
  if (nats && redis && database) {
    const { bus, store, desk, coordination } = stack.use(await attachTo(bot.folder));
    const isRunning = Object.keys(await coordination.leases.holders(PARTITION_LEASES)).length > 0;
    if (isRunning || (await runningServers(dataDirOf(bot.folder))))
      return { asker: new Asker(bot, bus, store, new Files(bus, bot.agent)), desk };
  }
  const { nest } = await startWholeStack(stack, { bot, log, services: ['orchestrator', 'runner', 'egress', 'api'] });
  return { asker: nest.get(Asker), desk: nest.get(Desk) };
}

export async function chat(folder: string, { thread = randomUUID() }: { thread?: string }): Promise<void> {
  const bot = await loadBot(folder);
  const log = new Logger({ format: 'text', level: 'warn' });
  const gone = new AbortController();
  void whenToldToStop(log).then(() => gone.abort());
  await using stack = new AsyncDisposableStack();
  const { asker, desk } = await reach(bot, stack, log);
  await new Conversation(asker, desk, thread, gone, log).run();
}
