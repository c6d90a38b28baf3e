import { openRemote } from '@gatehouse/agents';
import type { BotReading } from '@gatehouse/config';
import { AgentFailure, fault, ok } from '@gatehouse/core';
import type { Examination } from './examination.js';

const FIX = 'Check that the agent is up, and "remote" in agent.json: its protocol, its url and its headers.';

/** Starts no run, since a run could have effects. */
export function remoteOf({ folder, agent }: BotReading): Examination[] {
  const remote = agent?.remote;
  if (!remote) return [];
  const run = async (signal: AbortSignal) => {
    try {
      return [ok(await (await openRemote(folder, remote)).probe(signal))];
    } catch (error) {
      if (!(error instanceof AgentFailure)) throw error;
      return [fault(`The call failed: ${error.message}. ${error.details.detail?.slice(0, 300) ?? ''}`.trim(), FIX)];
    }
  };
  return [{ subject: 'Remote agent', fix: FIX, run }];
}
