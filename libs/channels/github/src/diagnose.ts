import {
  type ChannelContext,
  type Diagnosis,
  type Finding,
  findingOf,
  type HttpResponse,
  parseJson,
} from '@gatehouse/core';
import { z } from 'zod';
import type { Auth } from './auth.js';
import { arrived, attemptsIn, DELIVERIES } from './catch-up/deliveries.js';
import { fetchSelf } from './identity.js';
import { COMMENT_EVENTS } from './parse.js';
import { read, unlessRefused } from './transport.js';

const WARN_OF_EXPIRY_MS = 14 * 86_400_000;

const app = z.object({
  slug: z.string(),
  permissions: z.record(z.string(), z.string()).default({}),
  events: z.array(z.string()).default([]),
  installations_count: z.number().optional(),
});

export async function diagnose(
  auth: Auth,
  { webhookUrl }: Pick<ChannelContext, 'webhookUrl'>,
  botName: () => string,
): Promise<Diagnosis> {
  try {
    const response = await fetchSelf(auth);
    const { name, findings } = auth.isApp() ? aboutApp(response) : aboutToken(response);
    if (auth.isApp()) findings.push(...(await aboutWebhook(auth, webhookUrl)));
    if (name.toLowerCase() !== botName().toLowerCase()) {
      findings.push({
        level: 'warning',
        text: `The bot answers to @${botName()}, but writes as ${name}.`,
        fix: `Unless you mean that, set the bot name to ${name}.`,
      });
    }
    return { botName: `@${name}`, findings };
  } catch (error) {
    return { findings: [findingOf(error)] };
  }
}

function aboutToken(response: HttpResponse) {
  const { login } = read(z.object({ login: z.string() }), response);
  const findings: Finding[] = [{ level: 'ok', text: `The token is that of ${login}.` }];
  // Only a classic token has scopes. The permissions of a fine-grained one cannot be read.
  const { 'x-oauth-scopes': scopes, 'github-authentication-token-expiration': expiry } = response.headers;
  if (typeof scopes === 'string' && !/(^|, *)(public_)?repo(,|$)/.test(scopes)) {
    findings.push({
      level: 'error',
      text: 'The token has no scope that lets it comment.',
      fix: 'Give it the scope "repo", or "public_repo" for public repositories alone.',
    });
  }
  if (typeof expiry === 'string' && Date.parse(expiry) < Date.now() + WARN_OF_EXPIRY_MS) {
    findings.push({ level: 'warning', text: `The token expires at ${expiry}.`, fix: 'Regenerate it before then.' });
  }
  return { name: login, findings };
}

function aboutApp(response: HttpResponse) {
  const { slug, permissions, events, installations_count: installations } = read(app, response);
  const findings: Finding[] = [
    { level: 'ok', text: `The private key is that of the App ${slug}.` },
    ...lacking(
      ['issues', 'pull_requests'],
      (name) => permissions[name] === 'write',
      'The App may not write',
      'Under Permissions & events, set Issues and Pull requests to "Read and write". Each installation must then accept that.',
    ),
    ...lacking(
      COMMENT_EVENTS,
      (name) => events.includes(name),
      'The App is not subscribed to',
      'Under Permissions & events, subscribe to "Issue comment" and "Pull request review comment".',
    ),
  ];
  if (installations === 0) {
    findings.push({
      level: 'error',
      text: 'The App is installed nowhere.',
      fix: "In the App's settings, open Install App.",
    });
  }
  return { name: slug, findings };
}

/** With one of the two, the bot still works in part. */
function lacking(needed: string[], has: (name: string) => boolean, text: string, fix: string): Finding[] {
  const missing = needed.filter((name) => !has(name));
  if (missing.length === 0) return [];
  return [
    { level: missing.length === needed.length ? 'error' : 'warning', text: `${text}: ${missing.join(', ')}.`, fix },
  ];
}

async function aboutWebhook(auth: Auth, webhookUrl: string | undefined): Promise<Finding[]> {
  const [config, deliveries] = await Promise.all(
    ['/app/hook/config', `${DELIVERIES}?per_page=1`].map((path) => unlessRefused(auth.self('GET', path))),
  );
  const findings: Finding[] = [];
  const setUrl = `In the App's settings, make the webhook active, with the URL ${webhookUrl ?? 'of this connection'}.`;
  const url = z.object({ url: z.string() }).safeParse(parseJson(config?.text ?? '')).data?.url;
  if (!url) findings.push({ level: 'warning', text: 'GitHub shows no webhook for the App.', fix: setUrl });
  // The first connection of a type also answers without its name.
  else if (webhookUrl && ![webhookUrl, webhookUrl.replace(/\/[^/]+$/, '')].includes(url)) {
    findings.push({ level: 'warning', text: "The App's webhook leads somewhere else.", fix: setUrl });
  }

  const last = deliveries && attemptsIn(deliveries)[0];
  if (last && !arrived(last)) {
    findings.push({
      level: 'warning',
      text: `GitHub's last delivery got ${last.status_code || 'no answer'}.`,
      fix:
        last.status_code === 401
          ? "Enter the same webhook secret in the App's settings as here."
          : "Check that the bot is running, and that GitHub can reach the webhook's URL.",
    });
  }
  return findings;
}
