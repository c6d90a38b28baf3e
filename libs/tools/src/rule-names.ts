import { type Fault, keyOf, nearest } from '@gatehouse/config';

/** A fault for each of these keys of `approvals` that names no tool. Such a rule would guard nothing. */
export function unknownToolFaults(ruleNames: string[], toolNames: string[]): Fault[] {
  return ruleNames
    .filter((name) => name !== '*' && !toolNames.includes(name))
    .map((name) => ({
      file: 'agent.json',
      key: keyOf(['approvals', name]),
      problem: 'There is no such tool.',
      fix: toolNames.length > 0 ? `The nearest is "${nearest(name, toolNames)}".` : 'Add the tool, or remove the rule.',
    }));
}
