import { once } from 'node:events';
import type { BotReading, McpServerConfig } from '@gatehouse/config';
import { fault, type Finding, type Log, ok, warning } from '@gatehouse/core';
import { startMcpSource } from '@gatehouse/tools';
import type { Examination } from './examination.js';

function fixFor({ transport }: McpServerConfig): string {
  return 'url' in transport
    ? 'Check that the server is up, and its "url" and headers.'
    : 'Check its "command", "args" and "env", by running it yourself in the bot\'s folder.';
}

async function tryServer(config: McpServerConfig, signal: AbortSignal): Promise<Finding[]> {
  // A source tells its log, and nobody else, what its program printed and why it is down.
  const heard: { cause?: unknown; output?: string } = {};
  const quiet = () => undefined;
  const log: Log = {
    debug: quiet,
    error: quiet,
    info: (_, line) => (heard.output = line),
    warn: ({ error }) => (heard.cause ??= error),
  };

  const source = await startMcpSource(config, log);
  await Promise.race([source.firstTry, once(signal, 'abort')]);
  const { tools } = source;
  await source.close();

  if (!tools) {
    const output = heard.output ? ` Its last words: ${heard.output}` : '';
    return [fault(`The server cannot be used: ${String(heard.cause).replace(/\.?$/, '.')}${output}`, fixFor(config))];
  }
  const missing = config.tools?.filter((name) => !tools.has(name)) ?? [];
  const answers = ok(`The server answers, with ${tools.size} ${tools.size === 1 ? 'tool' : 'tools'}.`);
  if (missing.length === 0) return [answers];
  return [answers, warning(`It has no tool named ${missing.join(', ')}.`, `Correct "tools" in ${config.file}.`)];
}

export const mcpServersOf = (bot: BotReading): Examination[] =>
  [...bot.mcpServers.values()].flatMap((config) =>
    config
      ? { subject: config.file, fix: fixFor(config), run: (signal: AbortSignal) => tryServer(config, signal) }
      : [],
  );
