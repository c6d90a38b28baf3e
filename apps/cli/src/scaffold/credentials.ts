import type { CredentialField } from '@gatehouse/core';
import { type BotFolder, freeName } from './bot-folder.js';
import type { Questions } from './questions.js';

export interface Wanted extends Omit<CredentialField, 'usualEnvVar'> {
  /** The variable to use, unless the entry names one. */
  variable: string;
  isRequired: boolean;
  /** A value that needs no prompt. */
  given?: string;
}

/** Gathers credentials: their values for `.env`, and their variables' names for the entry. */
export class Credentials {
  readonly variables = new Map<string, string>();
  /** What the user has yet to do. */
  readonly steps: string[] = [];

  constructor(
    private readonly folder: BotFolder,
    private readonly questions: Questions,
  ) {}

  /** The usual variable, or one named after the entry where another entry has that. */
  variableFor(usual: string, entry: string): string {
    const taken = this.folder.gateways().flatMap(({ json }) => Object.values(json));
    if (!taken.includes(usual)) return usual;
    // `check` takes a longer word with digits in it for a pasted secret.
    const words = entry.toUpperCase().match(/[A-Z\d]{1,19}/g) ?? [];
    const own = [usual, ...words.filter((word) => !usual.split('_').includes(word))].join('_');
    return freeName(own, (name) => taken.includes(name), '_');
  }

  isSet(variable: string): boolean {
    return Boolean(process.env[variable] ?? this.folder.variables[variable]);
  }

  async gather(entry: Record<string, unknown>, wanted: Wanted): Promise<void> {
    const key = `${wanted.id}EnvVar`;
    if (entry[`${wanted.id}File`] !== undefined) return;
    const named = entry[key] as string | undefined;
    const isRequired = wanted.isRequired || named !== undefined;
    let variable = named ?? wanted.variable;

    // The environment wins over .env, so another value needs another variable.
    if (process.env[variable]) {
      const question = `${wanted.label}: ${variable} is set in your environment. Use that?`;
      if (named || (!wanted.given && (await this.questions.confirm(question, isRequired)))) {
        entry[key] = variable;
        return;
      }
      variable = freeName(variable, (name) => this.isSet(name), '_');
    }

    const value = wanted.given ?? (await this.ask(wanted, variable, isRequired));
    if (!value && !isRequired) return;
    entry[key] = variable;
    if (!value && this.isSet(variable)) return;
    this.variables.set(variable, value);
    if (!value) this.steps.push(`Set ${variable} in ${this.folder.show('.env')}. ${wanted.label}: ${wanted.hint}`);
  }

  private ask({ label, hint, secret }: Wanted, variable: string, isRequired: boolean): Promise<string> {
    let onEnter = 'Enter if there is none';
    if (isRequired) onEnter = this.isSet(variable) ? 'Enter keeps the one there' : 'Enter to fill it in later';
    const message = `${label}, for ${variable} in .env (${onEnter})`;
    this.questions.explain(hint);
    return secret ? this.questions.secret(message) : this.questions.text(message);
  }
}
