import { Console } from 'node:console';
import { loadCodeModel } from '@gatehouse/agents';
import { type BotReading, type Fault, FaultyBot, readBot } from '@gatehouse/config';
import { checkTools } from '@gatehouse/tools';

export async function faultsIn(bot: BotReading): Promise<Fault[]> {
  const faults = [...bot.faults];
  try {
    if (bot.agentFile) await loadCodeModel(bot.folder, bot.agentFile);
  } catch (error) {
    if (!(error instanceof FaultyBot)) throw error;
    faults.push(...error.faults);
  }
  return [...faults, ...(await checkTools(bot))];
}

export async function check(folder: string, { json }: { json?: boolean }): Promise<void> {
  // What the bot's code prints as it loads stays out of the report, which a script may read.
  globalThis.console = new Console(process.stderr);
  const faults = await faultsIn(await readBot(folder));
  const ok = faults.length === 0;
  const text = ok ? 'No faults.' : new FaultyBot(faults).message;
  process.stdout.write(`${json ? JSON.stringify({ ok, faults }) : text}\n`);
  if (!ok) process.exitCode = 1;
}
