import { type Fault, FaultyBot, loadBot } from '@gatehouse/config';

async function faultsIn(folder: string): Promise<Fault[]> {
  try {
    await loadBot(folder);
    return [];
  } catch (error) {
    if (error instanceof FaultyBot) return error.faults;
    throw error;
  }
}

export async function check(folder: string, { json }: { json?: boolean }): Promise<void> {
  const faults = await faultsIn(folder);
  const ok = faults.length === 0;
  if (json) console.log(JSON.stringify({ ok, faults }));
  else console.log(ok ? 'No faults.' : new FaultyBot(faults).message);
  if (!ok) process.exitCode = 1;
}
