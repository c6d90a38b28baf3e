import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { headersOf, type McpServerConfig, type Secret } from '@gatehouse/config';
import { dispatcher } from '@gatehouse/http';
import { type FetchLike, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { DEFAULT_INHERITED_ENV_VARS, StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { fetch, type RequestInit } from 'undici';

type Settings = McpServerConfig['transport'];

// PATH finds the program. Version managers, npx and uvx find theirs under HOME.
const INHERITED = ['PATH', 'HOME'];

function read(value: string | Secret): string {
  if (typeof value === 'string') return value;
  const text = value.read();
  if (text === undefined) throw new Error(value.whenUnset);
  return text;
}

function stdioTransport(settings: Extract<Settings, { command: string }>, onStderr: (line: string) => void) {
  // The SDK adds variables of its own choosing. One that is set to undefined is not passed on.
  const withheld = DEFAULT_INHERITED_ENV_VARS.filter((name) => !INHERITED.includes(name));
  const env = Object.fromEntries([
    ...withheld.map((name) => [name, undefined]),
    ...[...settings.env].map(([name, value]) => [name, read(value)]),
  ]) as Record<string, string>;
  const { command, args, cwd } = settings;
  const transport = new StdioClientTransport({ command, args: args.map(read), env, cwd, stderr: 'pipe' });
  createInterface({ input: transport.stderr as Readable }).on('line', onStderr);
  return transport;
}

function httpTransport(settings: Extract<Settings, { url: unknown }>) {
  // The headers are read for each request, since their file may change. Node's own fetch gives up after five minutes.
  const withHeaders: FetchLike = async (url, init) => {
    const headers = new Headers(init?.headers);
    for (const [name, value] of headersOf(settings.headers)) headers.set(name, value);
    const response = await fetch(url, { ...(init as RequestInit), headers: [...headers], dispatcher });
    return response as unknown as Response;
  };
  return new StreamableHTTPClientTransport(new URL(read(settings.url)), { fetch: withHeaders });
}

/** Throws when a secret that it needs is not set. */
export function createTransport(settings: Settings, onStderr: (line: string) => void): Transport {
  return 'command' in settings ? stdioTransport(settings, onStderr) : httpTransport(settings);
}
