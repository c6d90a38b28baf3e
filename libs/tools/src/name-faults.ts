import { type Bot, type Fault, keyOf, type McpServerConfig, nearest } from '@gatehouse/config';
import { nameForModels } from './names.js';

/** A server's own names for its tools. Absent while they are not known. */
export interface Offer {
  config: McpServerConfig;
  names?: string[];
}

/** Who has a name: a tool's file, or one tool of a server. */
export interface Owner {
  file: string;
  ownName: string;
}

function noSuchTool(file: string, path: string[], known: string[]): Fault {
  const name = path.at(-1) as string;
  const fix = known.length > 0 ? `The nearest is "${nearest(name, known)}".` : 'Add the tool, or remove this.';
  return { file, key: keyOf(path), problem: 'There is no such tool.', fix };
}

/** Gives each name one owner. Files come first, then whoever had the name `before`. */
export function assignNames(toolFiles: Bot['toolFiles'], offers: Offer[], before = new Map<string, Owner>()) {
  const owners = new Map<string, Owner>(toolFiles.map(({ name, file }) => [name, { file, ownName: name }]));
  const claims = offers.flatMap(({ config, names = [] }) =>
    [...new Set(names)].map((ownName) => {
      const name = nameForModels(config, ownName);
      const held = before.get(name)?.file === config.file && before.get(name)?.ownName === ownName;
      return { name, file: config.file, ownName, held };
    }),
  );
  const clashes: Fault[] = [];
  for (const { name, file, ownName } of claims.toSorted((a, b) => Number(b.held) - Number(a.held))) {
    const owner = owners.get(name);
    if (!owner) owners.set(name, { file, ownName });
    else {
      const fix = 'Set "prefix" here, or leave the tool out with a "tools" list.';
      clashes.push({ file, problem: `Its tool "${name}" has the same name as one from ${owner.file}.`, fix });
    }
  }
  return { owners, clashes };
}

/** A rule that names no tool guards nothing. A name is spared while a server that may have it has not said. */
export function unknownRuleFaults(ruleNames: string[], owners: Map<string, Owner>, offers: Offer[]): Fault[] {
  const mayBeOffered = (name: string) =>
    offers.some(({ config, names }) => {
      if (names) return false;
      return config.tools?.some((each) => nameForModels(config, each) === name) ?? name.startsWith(config.prefix);
    });
  return ruleNames
    .filter((name) => name !== '*' && !owners.has(name) && !mayBeOffered(name))
    .map((name) => noSuchTool('agent.json', ['approvals', name], [...owners.keys()]));
}

/** A rule under a tool's own name is meant to guard it, so `approval: false` beside it is a mistake. */
export const switchedOffFault = (file: string, name: string): Fault => ({
  file,
  key: 'approval',
  problem: `It lets "${name}" run unasked, though "approvals" in agent.json has a rule for that tool.`,
  fix: 'Remove the rule, or let the tool ask.',
});

export function switchedOffFaults(
  ruleNames: string[],
  { config, names = [...config.approval.keys()] }: Offer,
): Fault[] {
  const { approval, file } = config;
  return names
    .filter((name) => name !== '*' && (approval.get(name) ?? approval.get('*')) === false)
    .map((name) => nameForModels(config, name))
    .filter((name) => ruleNames.includes(name))
    .map((name) => switchedOffFault(file, name));
}

/** A name that no tool has, in `approval` in a server's entry. */
export function unknownApprovalFaults({ config, names }: Offer): Fault[] {
  if (!names) return [];
  return [...config.approval.keys()]
    .filter((name) => name !== '*' && !names.includes(name))
    .map((name) => noSuchTool(config.file, ['approval', name], names));
}
