import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Bus, followLogs } from '@gatehouse/bus';
import { CHANNEL_TYPES } from '@gatehouse/channels';
import { type Fault, FaultyBot, loadEnvFile } from '@gatehouse/config';
import { messageOf, pause, SetupError } from '@gatehouse/core';
import {
  asText,
  LogFileReader,
  logFileIn,
  Logger,
  logOfType,
  type LogRecord,
  recordOf,
  redact,
  WHOLE_LOG,
} from '@gatehouse/telemetry';
import { knownUrls, logDirOf } from '../hosting/server-urls.js';

// Nobody knows how many replicas there are, so their recent lines are gathered for a while, to be put in order.
const GATHER_MS = 750;

interface Options {
  follow: boolean;
  lines: number;
  json?: boolean;
}

/** One argument alone may be either. */
function readArguments(first: string | undefined, second: string | undefined): { log: string; folder: string } {
  const type = CHANNEL_TYPES.find((each) => first === each || first === logOfType(each));
  if (type) return { log: logOfType(type), folder: resolve(second ?? '.') };
  if (second === undefined && statSync(first ?? '.', { throwIfNoEntry: false })?.isDirectory()) {
    return { log: WHOLE_LOG, folder: resolve(first ?? '.') };
  }
  throw new SetupError(`"${first}" is neither a bot's folder nor one of ${CHANNEL_TYPES.join(', ')}.`);
}

/** Undefined where the files are all that there is to read. */
async function connectToReplicas(folder: string, hasFiles: boolean): Promise<Bus | undefined> {
  const faults: Fault[] = [];
  loadEnvFile(folder, faults);
  if (faults.length > 0) throw new FaultyBot(faults);
  const { nats } = await knownUrls(folder);
  if (!nats && !hasFiles) {
    throw new SetupError(
      'This folder has no logs. Start the bot with "gatehouse up", or set GATEHOUSE_NATS_URL to follow one that runs elsewhere.',
    );
  }
  try {
    return nats ? await Bus.connect(nats, new Logger({ format: 'text', level: 'silent', to: 'stderr' })) : undefined;
  } catch (error) {
    const problem = `NATS cannot be used: ${redact(messageOf(error))}.`;
    if (!hasFiles) throw new SetupError(`${problem} Start it, or correct GATEHOUSE_NATS_URL.`);
    console.error(`${problem} Only this folder's files are read.`);
    return undefined;
  }
}

export async function logs(first: string | undefined, second: string | undefined, options: Options): Promise<void> {
  const { log, folder } = readArguments(first, second);
  const logDir = logDirOf(folder);
  const bus = await connectToReplicas(folder, existsSync(logFileIn(logDir, WHOLE_LOG)));

  // Whoever reads us, such as `head`, may leave.
  const readerLeft = new AbortController();
  process.stdout.on('error', () => readerLeft.abort());
  const print = (record: LogRecord) =>
    process.stdout.write(options.json ? `${JSON.stringify(record)}\n` : asText(record));

  let gathered: LogRecord[] | undefined = [];
  function take(line: string, source?: object): void {
    const record = recordOf(line);
    if (record && gathered) gathered.push({ ...record, ...source });
    else if (record) print({ ...record, ...source });
  }

  const file = new LogFileReader(logFileIn(logDir, log));
  for (const line of file.recent(options.lines)) take(line);
  if (bus) {
    followLogs(bus, { log, exceptIn: logDir }, ({ line, ...source }) => take(line, source));
    await pause(GATHER_MS);
  }
  gathered.sort((one, other) => one.time.localeCompare(other.time));
  gathered.slice(Math.max(0, gathered.length - options.lines)).forEach(print);
  gathered = undefined;

  if (options.follow) await file.follow((lines) => lines.forEach((line) => take(line)), readerLeft.signal);
  await bus?.close();
}
