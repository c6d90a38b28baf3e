import * as clack from '@clack/prompts';
import { SetupError } from '@gatehouse/core';

/** What is wrong with an answer, if anything. */
export type Objection = (answer: string) => string | undefined;

// Ctrl-D closes the input and leaves its prompt unanswered, with nothing else to wait for.
const inputEnded = new AbortController();
process.once('beforeExit', () => inputEnded.abort());
const { signal } = inputEnded;

async function answerTo<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt;
  if (clack.isCancel(answer)) throw new SetupError('Cancelled. Nothing was written.');
  return answer as Exclude<T, symbol>;
}

/** Prompts on a terminal. Each method takes the answer that stands where nobody can be asked. */
export class Questions {
  readonly canAsk: boolean;

  constructor({ yes }: { yes?: boolean }) {
    this.canAsk = !yes && process.stdin.isTTY && process.stdout.isTTY;
  }

  async text(message: string, usual = '', objection?: Objection): Promise<string> {
    if (!this.canAsk) return usual;
    const meant = (typed = '') => typed.trim() || usual;
    const validate = (typed?: string) => objection?.(meant(typed));
    return meant(await answerTo(clack.text({ message, signal, placeholder: usual, defaultValue: usual, validate })));
  }

  async secret(message: string): Promise<string> {
    return this.canAsk ? (await answerTo(clack.password({ message, signal }))).trim() : '';
  }

  async choice(message: string, hints: Record<string, string>, usual?: string): Promise<string | undefined> {
    if (!this.canAsk) return usual;
    const options = Object.entries(hints).map(([value, hint]) => ({ value, hint }));
    return answerTo(clack.select({ message, signal, options, initialValue: usual }));
  }

  async confirm(message: string, usual: boolean): Promise<boolean> {
    return this.canAsk ? answerTo(clack.confirm({ message, signal, initialValue: usual })) : usual;
  }

  /** Help for the question that follows. */
  explain(text: string): void {
    if (this.canAsk) clack.log.info(text);
  }
}
