import { type Diagnosis, findingOf, isObject, NeedsOperator } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import type { Daemon } from './transport.js';

/** It asks Signal itself, so it fails while the daemon is up and cut off. */
export const listDevices = (daemon: Daemon): Promise<unknown> => daemon.call('listDevices', {});

/** It never opens the event stream, which would take messages away from the bot. */
export async function diagnose(daemon: Daemon, { httpUrl, noteToSelf }: Settings): Promise<Diagnosis> {
  const findings: Diagnosis['findings'] = [];
  let fix = `Run "signal-cli -a <number> daemon --http --receive-mode=on-connection", and check httpUrl (${httpUrl}).`;
  try {
    const about = await daemon.call('version', {});
    const version = isObject(about) && typeof about.version === 'string' ? ` ${about.version}` : '';
    findings.push({ level: 'ok', text: `signal-cli${version} answers at ${httpUrl}.` });

    fix = 'Check that the daemon can reach Signal. Update signal-cli if it is over three months old.';
    const devices = await listDevices(daemon);
    findings.push({ level: 'ok', text: "Signal takes the daemon's account." });
    if (noteToSelf && Array.isArray(devices) && devices.length < 2) {
      findings.push({
        level: 'warning',
        text: 'noteToSelf is set, and the account has no other device to write a note from.',
        fix: 'Link signal-cli to your phone with "signal-cli link", or remove noteToSelf.',
      });
    }
  } catch (error) {
    findings.push(error instanceof NeedsOperator ? findingOf(error) : { ...findingOf(error), fix });
  }
  return { botName: daemon.account, findings };
}
