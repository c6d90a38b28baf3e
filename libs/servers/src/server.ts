export interface ServerUrls {
  nats: string;
  redis: string;
  database: string;
}

export type ServerName = keyof ServerUrls;

export const HOST = '127.0.0.1';
export const USER = 'gatehouse';

/** A folder that holds a server's programs, and the environment that they run in. */
export interface Installation {
  bin: string;
  env: Record<string, string>;
}

export interface Command {
  file: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
  user?: { uid: number; gid: number };
  /** A folder that the program is handed, already open, as descriptor 3. */
  openFolder?: string;
}

export interface Launch {
  /** Never empty, best first. */
  installations: [Installation, ...Installation[]];
  folder: string;
  port: number;
  password: string;
  /** The last process that served this folder. It no longer does. */
  formerPid: number | undefined;
}

/** All that differs between the three servers. */
export interface Server {
  name: ServerName;
  title: string;
  programs: string[];
  /** Where packages put the programs without adding them to PATH. */
  usualFolders(root: string): string[];
  debianPackages(dependenciesOf: (name: string) => Promise<string[]>): Promise<string[]>;
  brewFormula: string;
  /** What it logs once it listens. An open port would not tell our server from a stranger's. */
  readyLine: string;
  url(port: number, password: string): string;
  prepare(launch: Launch): Promise<Command>;
}

/** What it takes to fetch a program from Debian. */
export type Packaged = Pick<Server, 'title' | 'debianPackages'>;

export function urlVariableOf(name: ServerName): string {
  return `GATEHOUSE_${name.toUpperCase()}_URL`;
}
