import { Console } from 'node:console';
import { type BotReading, readBot } from '@gatehouse/config';
import { fault, type Finding, messageOf, ok } from '@gatehouse/core';
import { Logger, redact } from '@gatehouse/telemetry';
import { connectionsOf, exposuresOf } from '../doctor/connections.js';
import { type Examination, examine, faultIn } from '../doctor/examination.js';
import { mcpServersOf } from '../doctor/mcp.js';
import { modelOf } from '../doctor/model.js';
import { remoteOf } from '../doctor/remote.js';
import { serversAt } from '../doctor/servers.js';
import { knownUrls } from '../hosting/server-urls.js';
import { printable } from '../table.js';
import { faultsIn } from './check.js';

type Result = Finding & { subject: string };

const folderOf = (bot: BotReading): Examination => ({
  subject: 'Folder',
  fix: 'Check what agent.ts and the tools do as they load.',
  async run() {
    const faults = await faultsIn(bot);
    if (faults.length === 0) return [ok('No faults.')];
    return faults.map(({ file, key, problem, fix }) => fault(`${file}${key ? `: ${key}` : ''}: ${problem}`, fix));
  },
});

async function serversOf({ folder }: BotReading, log: Logger): Promise<ReturnType<typeof serversAt>> {
  try {
    return serversAt(await knownUrls(folder), log);
  } catch (error) {
    const fix = "Correct the servers' URLs.";
    const examination = { subject: 'Servers', fix, run: () => [faultIn(messageOf(error), fix)] };
    return { examinations: [examination], store: Promise.resolve(undefined) };
  }
}

function describe(results: Result[]): string {
  const oneLine = (text: string) => printable(text).replace(/\s*\n\s*/g, ' ');
  const sections = [...Map.groupBy(results, ({ subject }) => subject)].map(([subject, findings]) => {
    const lines = findings.map(
      ({ level, text, fix }) =>
        `  ${level.padEnd(7)}  ${oneLine(text)}\n${fix ? `           Fix: ${oneLine(fix)}\n` : ''}`,
    );
    return `${subject}\n${lines.join('')}`;
  });
  const counts = ['error', 'warning'].map((level) => {
    const count = results.filter((result) => result.level === level).length;
    return `${count} ${level}${count === 1 ? '' : 's'}`;
  });
  return `${sections.join('')}\n${counts.join(', ')}.`;
}

/** A fault in one part of the folder does not keep the others from being tried. */
export async function doctor(folder: string, { json, timeout }: { json?: boolean; timeout: number }): Promise<void> {
  // What the bot's code prints as it loads stays out of the report, which a script may read.
  globalThis.console = new Console(process.stderr);
  const bot = await readBot(folder);
  const log = new Logger({ format: 'text', level: 'silent', to: 'stderr' });
  const servers = await serversOf(bot, log);
  const examinations = [
    folderOf(bot),
    ...modelOf(bot),
    ...remoteOf(bot),
    ...connectionsOf(bot, servers.store, log),
    ...exposuresOf(bot),
    ...mcpServersOf(bot),
    ...servers.examinations,
  ];

  const found = await Promise.all(
    examinations.map(async (examination) =>
      (await examine(examination, timeout)).map(({ level, text, fix }): Result => ({
        subject: examination.subject,
        level,
        text: redact(text),
        fix: fix && redact(fix),
      })),
    ),
  );
  const findings = found.flat();
  const isOk = findings.every(({ level }) => level !== 'error');
  process.stdout.write(`${json ? JSON.stringify({ ok: isOk, findings }) : describe(findings)}\n`);
  if (!isOk) process.exitCode = 1;
}
