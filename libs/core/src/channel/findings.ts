import { messageOf } from '../errors.js';
import type { Diagnosis } from './channel.js';
import { ChannelFailure } from './failure.js';

export type Finding = Diagnosis['findings'][number];

export const ok = (text: string): Finding => ({ level: 'ok', text });
export const warning = (text: string, fix: string): Finding => ({ level: 'warning', text, fix });
export const fault = (text: string, fix: string): Finding => ({ level: 'error', text, fix });

/** A `credentials` failure that keeps what is wrong apart from what to do about it. */
export class NeedsOperator extends ChannelFailure {
  constructor(
    readonly problem: string,
    readonly fix: string,
  ) {
    super('credentials', `${problem}. ${fix}`);
  }
}

/** What a failed call tells the operator. */
export function findingOf(error: unknown): Finding {
  if (error instanceof NeedsOperator) return { level: 'error', text: `${error.problem}.`, fix: error.fix };
  const mayPass = error instanceof ChannelFailure && (error.kind === 'retry' || error.kind === 'uncertain');
  const fix = mayPass
    ? "Check the connection's URLs and hosts, and that this machine can reach them. Then try again."
    : "Check the connection's credentials and settings.";
  return { level: 'error', text: messageOf(error), fix };
}
