import { userInfo } from 'node:os';
import { type Choice, choiceInText, type Desk, showInput, type Voter, voterOf } from '@gatehouse/approvals';
import type { Bot } from '@gatehouse/config';
import { type Decision, pause, TERMINAL } from '@gatehouse/core';
import type { Approval } from '@gatehouse/store';
import { printable } from '../table.js';
import type { Lines } from './lines.js';

const TRIES = 3;
const LOOK_EVERY_MS = 1000;
const KEYS: Record<Decision, string> = {
  approve: 'a',
  approve_session: 'as',
  approve_always: 'al',
  reject: 'r',
  edit: 'e',
  cancel: 'q',
};

export function operatorName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return 'operator';
  }
}

/** Whoever can run the command can reach the database, and so is an admin. They have one vote between them. */
export const operatorOf = (bot: Bot): Voter => voterOf(bot, TERMINAL, { id: operatorName(), name: operatorName() });

export function describeRequest({ code, requester, connection, tool, input }: Approval): string {
  const who = `${JSON.stringify(requester.name)}${connection === TERMINAL ? '' : ` on ${connection}`}`;
  return printable(`Approval needed (${code}): ${who} wants to run ${tool} with:\n${showInput(input)}`);
}

function choiceIn(line: string, offered: Decision[]): Choice | undefined {
  const text = line.replace(
    /^\s*(\w+)/,
    (word, key: string) => offered.find((each) => KEYS[each] === key.toLowerCase()) ?? word,
  );
  const choice = choiceInText(text);
  const isWhole = choice?.decision !== 'edit' || choice.editedData !== undefined;
  return choice && isWhole && (offered.includes(choice.decision) || choice.decision === 'cancel') ? choice : undefined;
}

async function abortWhenChanged(desk: Desk, { id, code }: Approval, asking: AbortController): Promise<void> {
  while (!asking.signal.aborted) {
    const now = await desk.store.approvals.find({ id }).catch(() => undefined);
    if (now && (now.outcome || now.code !== code)) asking.abort();
    await pause(LOOK_EVERY_MS, asking.signal);
  }
}

/** Nothing when the input ends, or the request is settled elsewhere meanwhile. Three bad answers cancel. */
export async function askDecision(
  desk: Desk,
  lines: Lines,
  approval: Approval,
  stop: AbortSignal,
): Promise<Choice | undefined> {
  const offered = [...new Set([...approval.decisions, 'cancel' as const])];
  const options = offered
    .map((decision) => `[${KEYS[decision]}] ${decision}${decision === 'edit' ? ' {...}' : ''}`)
    .join('  ');
  const asking = new AbortController();
  void abortWhenChanged(desk, approval, asking);
  lines.forgetTypedAhead();
  console.log(`\n${describeRequest(approval)}`);
  try {
    for (let tries = 0; tries < TRIES; tries++) {
      console.log(tries === 0 ? options : `That is none of: ${options}`);
      const line = await lines.next('? ', AbortSignal.any([stop, asking.signal]));
      if (line === undefined) {
        if (asking.signal.aborted) console.log(`\n${approval.code} was settled elsewhere, or has expired.`);
        return undefined;
      }
      const choice = choiceIn(line, approval.decisions);
      if (choice) return { ...choice, code: choice.code ?? approval.code };
    }
    return { decision: 'cancel', code: approval.code };
  } finally {
    asking.abort();
  }
}
