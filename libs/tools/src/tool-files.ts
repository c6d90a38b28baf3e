import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { importDefault } from '@gatehouse/agents';
import { type Bot, type Fault, FaultyBot, validate } from '@gatehouse/config';
import { isObject, type Log, messageOf, type Tool } from '@gatehouse/core';
import { definitionSchema, type ToolDefinition } from './definition.js';
import { inputOf } from './input.js';
import { switchedOffFault } from './name-faults.js';
import { isUsableName } from './names.js';
import { resultText } from './result-text.js';

type ToolFile = Bot['toolFiles'][number];
type Folder = Pick<Bot, 'folder' | 'toolFiles'> & { agent?: Pick<Bot['agent'], 'approvals'> };

async function needsApproval(definition: ToolDefinition<unknown>, input: unknown, onError: (error: unknown) => void) {
  if (typeof definition.approval !== 'function') return definition.approval;
  try {
    // Nothing checks a tool file's types, and a forgotten `return` must not open the gate.
    const verdict: unknown = await definition.approval(input);
    return verdict !== false;
  } catch (error) {
    onError(error);
    return true;
  }
}

async function loadTool({ folder, agent }: Folder, { name, file }: ToolFile, log: Pick<Log, 'warn'>): Promise<Tool> {
  const path = join(folder, file);
  const exported = await importDefault(folder, path);
  if (!isObject(exported)) {
    const fix = 'Write: export default { description, input, run }. If it is a helper, start its name with _.';
    throw new FaultyBot([{ file, problem: 'Its default export is not a tool.', fix }]);
  }
  const faults: Fault[] = [];
  validate(file, definitionSchema, exported, faults);
  const definition = exported as unknown as ToolDefinition<unknown>;
  if (definition.approval === false && Object.hasOwn(agent?.approvals ?? {}, name))
    faults.push(switchedOffFault(file, name));
  const input = faults.some(({ key }) => key === 'input')
    ? undefined
    : await inputOf(definition.input).catch((error: unknown) => {
        const problem = `This schema cannot be used: ${messageOf(error)}.`;
        return void faults.push({ file, key: 'input', problem, fix: 'Correct it, or write it as plain JSON Schema.' });
      });
  if (!input || faults.length > 0) throw new FaultyBot(faults);

  return {
    name,
    description: definition.description,
    ...input,
    version: hash('sha256', await readFile(path)),
    idempotent: definition.idempotent ?? false,
    timeoutSeconds: definition.timeoutSeconds,
    needsApproval: (value) =>
      needsApproval(definition, value, (error) =>
        log.warn({ tool: name, error: messageOf(error) }, "A tool's approval function threw, so a person is asked"),
      ),
    run: async (value, context) => resultText(await definition.run(value, context), (file) => context.attach(file)),
  };
}

/** The tools in `tools/`. A file that gives none leaves its reasons in `faults`. */
export async function loadToolFiles(bot: Folder, log: Pick<Log, 'warn'>, faults: Fault[]): Promise<Map<string, Tool>> {
  const tools = new Map<string, Tool>();
  for (const entry of bot.toolFiles) {
    if (!isUsableName(entry.name)) {
      const fix = 'Rename the file: start with a letter, and use only letters, digits, hyphens and underscores.';
      faults.push({ file: entry.file, problem: 'Models refuse this as the name of a tool.', fix });
    }
    try {
      tools.set(entry.name, await loadTool(bot, entry, log));
    } catch (error) {
      if (!(error instanceof FaultyBot)) throw error;
      faults.push(...error.faults);
    }
  }
  return tools;
}
