import type { Desk } from '@gatehouse/approvals';
import { type Bot, loadBot } from '@gatehouse/config';
import { Logger } from '@gatehouse/telemetry';
import type { Workspaces } from '@gatehouse/workspaces';
import { type Backends, connectBackends, openWorkspaces, requireSchema } from './backends.js';
import { allOf, knownUrls } from './server-urls.js';

/** For commands that look at or talk to a bot that runs elsewhere. They reach its servers, and no route of it. */
export async function attachTo(folder: string): Promise<Backends & { bot: Bot; workspaces: Workspaces; desk: Desk }> {
  const bot = await loadBot(folder);
  const log = new Logger({ format: 'text', level: 'error' });
  const advice = 'The bot is not running. Start it with "gatehouse up", or name the servers that it runs on.';
  const backends = await connectBackends(allOf(await knownUrls(bot.folder), advice), log);
  await requireSchema(backends);
  const workspaces = await openWorkspaces(bot, backends, log);
  return { ...backends, bot, workspaces, desk: workspaces.folder.desk };
}
