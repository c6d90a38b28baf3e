import { Admin, type InputOf, type RouteKey } from '@gatehouse/admin';
import { BadInput, SetupError } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { Logger } from '@gatehouse/telemetry';
import { operatorName } from '../terminal/ask-decision.js';
import { attachTo } from './running-bot.js';

export interface AdminOptions {
  workspace: string;
  json?: boolean;
}

export type Operator = Awaited<ReturnType<typeof operate>>;

/** The routes of the admin API, called in this process by whoever runs the command. */
export async function operate(folder: string, { workspace, json }: Partial<AdminOptions>) {
  const attached = await attachTo(folder);
  const admin = new Admin({ ...attached, log: new Logger({ format: 'text', level: 'error' }) });
  const principal = { terminal: operatorName() };
  return {
    call: <Key extends RouteKey>(key: Key, input?: Omit<InputOf<Key>, 'workspace'>) =>
      admin.call(principal, key, { workspace, ...input } as InputOf<Key>).catch((error: unknown) => {
        throw error instanceof Refused || error instanceof BadInput ? new SetupError(error.message) : error;
      }),
    store: attached.store,
    bot: attached.bot,
    print: (answer: unknown, text: string) => console.log(json ? JSON.stringify(answer) : text),
    [Symbol.asyncDispose]: () => attached[Symbol.asyncDispose](),
  };
}

/** Someone's id, from their id, email address or name. */
export async function idOfMember(operator: Operator, named: string): Promise<string> {
  const { items } = await operator.call('GET /workspaces/:workspace/members');
  const exact = items.find(({ id, email }) => id === named || email === named.toLowerCase());
  const [match, other] = exact ? [exact] : items.filter(({ name }) => name === named);
  if (!match) throw new SetupError('There is no such member: see "gatehouse member list".');
  if (other) throw new SetupError('Several people have that name. Give the id or the email address of one.');
  return match.id;
}
