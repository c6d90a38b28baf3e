import { type Diagnosis, type Finding, findingOf } from '@gatehouse/core';
import { descriptor } from './descriptor.js';
import { appIdIn, SCOPES } from './manifest.js';
import type { Client } from './transport.js';

type Self = { user?: string; team?: string; team_id?: string; bot_id?: string };

/** The configuration token is not tried: that would void it. */
export async function diagnose(client: Client): Promise<Diagnosis> {
  const misplaced = misplacedTokens(client);
  if (misplaced.length > 0) return { findings: misplaced };
  const [bot, socket] = await Promise.all([checkBot(client), checkSocket(client)]);
  return { ...bot, findings: [...bot.findings, socket] };
}

function misplacedTokens(client: Client): Finding[] {
  if (client.credential('botToken').startsWith('xapp-') && client.credential('appToken').startsWith('xoxb-')) {
    const fix = 'Give the xoxb- token as the bot token, and the xapp- token as the app-level token.';
    return [{ level: 'error', text: 'The bot token and the app-level token are swapped.', fix }];
  }
  return descriptor.credentials
    .filter(({ id, expectedPrefix = '' }) => client.optionalCredential(id)?.startsWith(expectedPrefix) === false)
    .map(({ prefixError = '', hint }) => ({ level: 'error', text: prefixError, fix: hint }));
}

async function checkBot(client: Client): Promise<Diagnosis> {
  try {
    const self = await client.api<Self>('auth.test');
    const works: Finding = {
      level: 'ok',
      text: `The bot token works in the workspace ${self.team} (${self.team_id}).`,
    };
    const findings = [works, ...missingScopes(self.headers['x-oauth-scopes']), ...(await checkSameApp(client, self))];
    return { botName: self.user, teamName: self.team, findings };
  } catch (error) {
    return { findings: [findingOf(error)] };
  }
}

function missingScopes(header: string | string[] | undefined): Finding[] {
  if (header === undefined) return [{ level: 'warning', text: "Slack's answer did not list the token's scopes." }];
  const granted = String(header).split(/\s*,\s*/);
  return Object.entries(SCOPES)
    .filter(([scope]) => !granted.includes(scope))
    .map(([scope, need]) => ({
      level: need.essential ? 'error' : 'warning',
      text: `The bot lacks the scope ${scope}, so it cannot ${need.for}.`,
      fix: `Add ${scope} under OAuth & Permissions > Bot Token Scopes, and reinstall the app.`,
    }));
}

async function checkSameApp(client: Client, self: Self): Promise<Finding[]> {
  const listening = appIdIn(client.credential('appToken'));
  const info = await client
    .api<{ bot?: { app_id?: string } }>('bots.info', { bot: self.bot_id })
    .catch(() => undefined);
  const answering = info?.bot?.app_id;
  if (!listening || !answering || listening === answering) return [];
  const text = `The bot token is of the app ${answering}, and the app-level token of ${listening}.`;
  return [{ level: 'error', text, fix: 'Take both tokens from one app.' }];
}

/** Asks for a socket's URL and does not open it, since an open socket would take events from the running bot. */
async function checkSocket(client: Client): Promise<Finding> {
  try {
    await client.api('apps.connections.open', {}, { token: client.credential('appToken') });
    return { level: 'ok', text: 'The app-level token may open a socket.' };
  } catch (error) {
    return findingOf(error);
  }
}
