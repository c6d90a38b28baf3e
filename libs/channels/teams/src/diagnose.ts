import { type ChannelContext, type Diagnosis, type Finding, findingOf } from '@gatehouse/core';
import { z } from 'zod';
import type { Settings } from './descriptor.js';
import { fetchKeys } from './signing-keys.js';
import type { Tokens } from './token.js';

export async function diagnose(context: ChannelContext<Settings>, tokens: Tokens): Promise<Diagnosis> {
  const ok = (text: string) => (): Finding => ({ level: 'ok', text });
  const tryToken = async () => tokens.renew();
  const findings = await Promise.all([
    tryToken().then(ok('Microsoft takes the app id and its client secret.'), findingOf),
    fetchKeys(context).then(ok("Microsoft's signing keys can be fetched."), findingOf),
  ]);
  return { findings: [...findings, ...aboutSettings(context)] };
}

function aboutSettings({ settings: { tenantId }, webhookUrl }: ChannelContext<Settings>): Finding[] {
  const findings: Finding[] = [];
  if (!z.guid().safeParse(tenantId).success) {
    const text = tenantId
      ? 'tenantId is not a GUID, so an object id alone in allowFrom admits nobody.'
      : 'tenantId is not set. A single-tenant bot may still get a token, and Teams then refuses its replies.';
    findings.push({ level: 'warning', text, fix: "Set it to the App Tenant ID in the Azure Bot's Configuration." });
  }
  if (webhookUrl?.startsWith('http:')) {
    findings.push({ level: 'warning', text: 'Teams posts only to HTTPS.', fix: 'Give the bot an https publicUrl.' });
  }
  return findings;
}
