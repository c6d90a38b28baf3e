import { runTimeConnection } from '@gatehouse/config';
import { type Channel, type ChannelDescriptor, cleanText, type Diagnosis, findingOf } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { redact, spellingsOf } from '@gatehouse/telemetry';
import type { Asking, Draft } from './draft.js';

/** A platform may quote what it refuses. A refused value is not remembered, so it is removed here. */
export function withoutSecrets(text: string, descriptor: ChannelDescriptor, { credentials }: Draft): string {
  return descriptor.credentials
    .flatMap(({ id, secret }) => (secret ? spellingsOf(credentials[id] ?? '') : []))
    .reduce((clean, value) => clean.replaceAll(value, '[secret]'), redact(cleanText(text)));
}

async function diagnose(channel: Channel): Promise<Diagnosis> {
  try {
    if (channel.diagnose) return await channel.diagnose();
    await channel.probe?.();
    return { findings: [] };
  } catch (error) {
    return { findings: [findingOf(error)] };
  }
}

/** Tries a connection that is not stored yet, and throws the platform's own words if it cannot work. */
export async function verify({ workspaces }: Asking, draft: Draft): Promise<Diagnosis> {
  const config = await runTimeConnection(draft, draft.credentials);
  const clean = (text: string) => withoutSecrets(text, config.channelType.descriptor, draft);
  const { botName, teamName, findings: raw } = await diagnose(workspaces.connections.make(config).channel);
  const findings = raw.map(({ level, text, fix }) => ({ level, text: clean(text), fix: fix && clean(fix) }));
  const errors = findings.filter(({ level }) => level === 'error');
  if (errors.length > 0)
    throw new Refused(422, errors.map(({ text, fix }) => `${text} ${fix ?? ''}`.trim()).join('\n'));
  return { botName: botName && clean(botName), teamName: teamName && clean(teamName), findings };
}
