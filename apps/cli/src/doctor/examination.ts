import { fault, type Finding, messageOf, settlesWithin } from '@gatehouse/core';

/** One thing that `doctor` tries. */
export interface Examination {
  subject: string;
  /** The signal aborts when time is up. */
  run: (signal: AbortSignal) => Finding[] | Promise<Finding[]>;
  /** What to do when it throws, or gives no answer. */
  fix: string;
}

/** For a message that is one sentence on what is wrong, and then what to do. */
export function faultIn(message: string, usualFix: string): Finding {
  const [, text = message, fix = usualFix] = /^(.+?\.) (.+)$/s.exec(message) ?? [];
  return fault(text, fix);
}

// For a program that was started for the examination to be stopped.
const TIDY_UP_MS = 5000;

export async function examine({ run, fix }: Examination, seconds: number): Promise<Finding[]> {
  const timeIsUp = new AbortController();
  const running = (async () => run(timeIsUp.signal))().catch((error: unknown) => [fault(messageOf(error), fix)]);
  if (await settlesWithin(seconds * 1000, running)) return running;
  timeIsUp.abort();
  await settlesWithin(Math.min(TIDY_UP_MS, seconds * 1000), running);
  return [fault(`No answer within ${seconds} s.`, `${fix} If it is only slow, raise --timeout.`)];
}
