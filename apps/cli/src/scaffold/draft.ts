import { type Fault, validate } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import type { z } from 'zod';
import { flagOf } from './flags.js';
import type { Questions } from './questions.js';

const topKeyOf = ({ key = '' }: Fault) => key.replace(/[.[].*/, '');

/** An object for a config file, filled in by flags and then by prompts. The schema of `check` judges both. */
export class Draft<Parsed> {
  constructor(
    private readonly schema: z.ZodType<Parsed>,
    readonly values: Record<string, unknown>,
    private readonly flagFor = flagOf,
  ) {}

  /** Refuses faulty flags before anyone has answered prompts in vain. */
  checkGiven(): void {
    const isGivenWrong = (fault: Fault) => this.values[topKeyOf(fault)] !== undefined;
    if (this.faults().some(isGivenWrong)) this.refuse(this.faults().filter(isGivenWrong));
  }

  /** Whether the object is unsound for want of this key. */
  lacks(key: string): boolean {
    return this.values[key] === undefined && this.faults().some((fault) => topKeyOf(fault) === key);
  }

  /** Asks for a key that no flag gave. An empty answer leaves it out. */
  async ask(
    questions: Questions,
    key: string,
    message: string,
    { usual, read = (text) => text }: { usual?: string; read?: (text: string) => unknown } = {},
  ): Promise<void> {
    if (this.values[key] !== undefined) return;
    const valueOf = (text: string) => (text ? read(text) : undefined);
    const answer = await questions.text(message, usual, (text) => {
      const fault = this.faults({ [key]: valueOf(text) }).find((each) => topKeyOf(each) === key);
      return fault && (text ? `${fault.problem} ${fault.fix}` : 'This needs an answer.');
    });
    this.values[key] = valueOf(answer);
  }

  finish(): Parsed {
    const faults: Fault[] = [];
    return validate('', this.schema, this.values, faults) ?? this.refuse(faults);
  }

  private faults(changes = {}): Fault[] {
    const faults: Fault[] = [];
    validate('', this.schema, { ...this.values, ...changes }, faults);
    return faults;
  }

  private refuse(faults: Fault[]): never {
    const lines = faults.map((fault) => {
      const key = topKeyOf(fault);
      if (key && this.values[key] === undefined) return `${this.flagFor(key)} is required. --help says what it takes.`;
      return `${key && `${this.flagFor(key)}: `}${fault.problem} ${fault.fix}`;
    });
    throw new SetupError([...lines, 'Nothing was written.'].join('\n'));
  }
}
