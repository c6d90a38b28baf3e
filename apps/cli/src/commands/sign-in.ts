import { signInLink } from '@gatehouse/admin';
import { SetupError } from '@gatehouse/core';
import type { AdminOptions } from '../hosting/operator.js';
import { attachTo } from '../hosting/running-bot.js';
import { siteOf } from '../hosting/site.js';
import { operatorName } from '../terminal/ask-decision.js';

export async function signIn(folder: string, options: AdminOptions & { url?: string; next?: string }): Promise<void> {
  const { workspace, next, url, json } = options;
  if (url !== undefined && !/^https?:\/\/./.test(url)) throw new SetupError('--url begins with http:// or https://.');
  await using attached = await attachTo(folder);
  if (!(await attached.workspaces.get(workspace))) throw new SetupError('There is no such workspace.');
  const site = url ?? siteOf(attached.bot);
  const link = await signInLink(attached.store, { site, name: operatorName(), workspace, next });
  console.log(json ? JSON.stringify({ link }) : `This signs you in as the owner, once, within an hour:\n${link}`);
}
