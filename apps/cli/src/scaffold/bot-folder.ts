import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { editorSchemas, entriesIn, type Fault, FaultyBot, readEnvFile, readJsonFile } from '@gatehouse/config';
import { codeOf, SetupError } from '@gatehouse/core';
import { commandLine, shellWord } from '../shell.js';
import { withVariable } from './env-text.js';
import { withLine } from './lines.js';

export const SCHEMA_FILES = {
  agent: '.schemas/agent.json',
  gateway: '.schemas/gateway.json',
  mcp: '.schemas/mcp.json',
  schedule: '.schemas/schedule.json',
};
const IGNORED = ['.env', '.gatehouse/'];
const OWNER_ONLY = 0o600;

export const jsonText = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** The first of `name`, `name-2`, `name-3` and so on that is free. */
export function freeName(name: string, isTaken: (name: string) => boolean, separator = '-'): string {
  let candidate = name;
  for (let count = 2; isTaken(candidate); count++) candidate = `${name}${separator}${count}`;
  return candidate;
}

export interface Changes {
  /** New files. None may be there. */
  create?: Record<string, string>;
  edit?: Record<string, string>;
  move?: Record<string, string>;
  /** For `.env`. An empty value leaves a line to fill in. */
  variables: Map<string, string>;
}

/** A bot's folder as `init` and `add` see it. It may be faulty, or not there yet. */
export class BotFolder {
  readonly path: string;
  /** What `.env` holds. */
  readonly variables: Record<string, string>;

  constructor(path: string) {
    this.path = resolve(path);
    this.variables = soundly((faults) => readEnvFile(this.path, faults));
  }

  static ofBot(path: string): BotFolder {
    const folder = new BotFolder(path);
    if (folder.has('agent.json')) return folder;
    // The path is not quoted: a secret may have been pasted in its place.
    const which = path === '.' ? 'This folder' : 'The folder that you named';
    throw new SetupError(`${which} has no agent.json. Name a bot's folder, or start one with: ${commandLine('init')}`);
  }

  has(file: string): boolean {
    return existsSync(join(this.path, file));
  }

  /** With its byte order mark, so that an edit keeps it. Empty if there is no such file. */
  text(file: string): string {
    return this.has(file) ? readFileSync(join(this.path, file), 'utf8') : '';
  }

  agent(): Record<string, unknown> {
    return soundly((faults) => readJsonFile(this.path, 'agent.json', faults) ?? {});
  }

  gateways(): { name: string; file: string; json: Record<string, unknown> }[] {
    const entries = entriesIn(this.path, 'gateways', '.json', []);
    return entries.map((entry) => ({ ...entry, json: readJsonFile(this.path, entry.file, []) ?? {} }));
  }

  /** A file of this folder, as seen from the current one. */
  show(file = ''): string {
    return relative('.', join(this.path, file)) || '.';
  }

  /** A command for this bot, as it can be typed in the current folder. */
  command(words: string): string {
    return commandLine(this.show() === '.' ? words : `${words} ${shellWord(this.show())}`);
  }

  /** Also keeps `.env` private and out of git, and the editor's schemas current. */
  async apply({ create = {}, edit = {}, move = {}, variables }: Changes): Promise<void> {
    const schemas = await editorSchemas();
    try {
      let env = this.text('.env');
      for (const [name, value] of variables) env = withVariable(env, name, value);
      this.ignorePrivateFiles();
      if (this.has('.env')) chmodSync(join(this.path, '.env'), OWNER_ONLY);
      if (variables.size > 0 || !this.has('.env')) this.write('.env', env, { mode: OWNER_ONLY });
      this.write(SCHEMA_FILES.agent, jsonText(schemas.agent));
      this.write(SCHEMA_FILES.gateway, jsonText(schemas.gateway));
      this.write(SCHEMA_FILES.mcp, jsonText(schemas.mcp));
      this.write(SCHEMA_FILES.schedule, jsonText(schemas.schedule));
      for (const [file, text] of Object.entries(create)) this.write(file, text, { flag: 'wx' });
      for (const [file, text] of Object.entries(edit)) this.write(file, text);
      for (const [from, to] of Object.entries(move)) renameSync(join(this.path, from), join(this.path, to));
    } catch (error) {
      if (!codeOf(error)) throw error;
      const { path = this.path } = error as NodeJS.ErrnoException;
      throw new SetupError(`${path} cannot be written (${codeOf(error)}). Use a folder that this user may write to.`);
    }
  }

  private ignorePrivateFiles(): void {
    const bare = (line: string) => line.trim().replace(/^\/|\/$/g, '');
    const text = this.text('.gitignore');
    const present = text.split('\n').map(bare);
    const missing = IGNORED.filter((line) => !present.includes(bare(line)));
    if (missing.length > 0) this.write('.gitignore', missing.reduce(withLine, text));
  }

  private write(file: string, text: string, options: { mode?: number; flag?: string } = {}): void {
    mkdirSync(dirname(join(this.path, file)), { recursive: true });
    writeFileSync(join(this.path, file), text, options);
  }
}

function soundly<T>(read: (faults: Fault[]) => T): T {
  const faults: Fault[] = [];
  const value = read(faults);
  if (faults.length > 0) throw new FaultyBot(faults);
  return value;
}
