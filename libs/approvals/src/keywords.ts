import { type Decision, DECISIONS, parseJson } from '@gatehouse/core';
import { CODE } from './codes.js';

export interface Choice {
  decision: Decision;
  code?: string;
  reason?: string;
  editedData?: unknown;
}

const WORD = /^\s*\/?(approve(?:[_ -](?:session|always))?|reject|edit|cancel)(?![\w-])[.!]?\s*([^]*)$/i;

/**
 * A decision is its word, then perhaps a code. After the code may come a reason, and after `edit` the arguments.
 * "approve my design, please" is none: it is for the agent.
 */
export function choiceInText(text: string): Choice | undefined {
  const [, word, tail = ''] = WORD.exec(text) ?? [];
  if (!word) return undefined;
  const decision = word.toLowerCase().replace(/[ -]/, '_') as Decision;
  const [first = ''] = /^[^\s.,:!]*/.exec(tail) ?? [];
  const code = CODE.test(first) ? first.toUpperCase() : undefined;
  const rest = tail
    .slice(code?.length ?? 0)
    .replace(/^[\s.,:!]+/, '')
    .trim();

  if (decision === 'edit' && (code || /^[`{]|^$/.test(rest))) {
    return { decision, code, editedData: parseJson(rest.slice(rest.indexOf('{'), rest.lastIndexOf('}') + 1)) };
  }
  if (!rest) return { decision, code };
  // Words after an approval may be a condition, which a plain approval would drop.
  return code && (decision === 'reject' || decision === 'cancel') ? { decision, code, reason: rest } : undefined;
}

/** In a reply to a request, the first line need only begin with the word: "Approved, thanks". */
export function choiceInReply(text: string): Choice | undefined {
  const line = text.trim().split('\n', 1)[0] ?? '';
  const exact = choiceInText(/^edit\b/i.test(line) ? text : line);
  if (exact) return exact;
  const [, word, rest = ''] =
    /^(approve(?:[_ -](?:session|always))?|reject|cancel)(?:d|ed|led)?\b[\s.,:!]*(.*)/i.exec(line) ?? [];
  const choice = word ? choiceInText(word) : undefined;
  // A question or a condition is no approval.
  if (
    !choice ||
    /\?|\b(if|but|not|unless|only|when|once|provided|except|after)\b/i.test(
      choice.decision.startsWith('approve') ? rest : '',
    )
  )
    return undefined;
  return { ...choice, reason: rest || undefined };
}

export const buttonValueOf = (decision: Decision, code: string): string => `${decision}:${code}`;

export function choiceInButton(value: string): Choice | undefined {
  const [word, code = ''] = value.split(':');
  const decision = DECISIONS.find((each) => each === word);
  return decision && CODE.test(code) ? { decision, code } : undefined;
}
