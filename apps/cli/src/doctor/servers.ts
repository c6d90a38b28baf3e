import { Bus } from '@gatehouse/bus';
import { Coordination } from '@gatehouse/coordination';
import { fault, type Finding, ok, SetupError, warning } from '@gatehouse/core';
import { installedVersion, type ServerName, type ServerUrls } from '@gatehouse/servers';
import { Database, pendingMigrations, Store } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';
import { givenUrls, SERVERS } from '../hosting/server-urls.js';
import type { Examination } from './examination.js';

const POWER_CUT = 'A power cut can lose messages that were acknowledged';
const SYNC_SETTING = '"sync_interval: always" in its jetstream block';

const isOlder = (version: string, than: string) => version.localeCompare(than, 'en', { numeric: true }) < 0;

/** `up` turns syncing on wherever it can. Of another's NATS, a client is told only the version. */
function aboutSyncing(version: string, isOurs: boolean): Finding {
  if (isOlder(version, '2.10')) {
    const fix = isOurs ? 'Put nats-server 2.10 or later on PATH.' : `Use 2.10 or later, with ${SYNC_SETTING}.`;
    return warning(`${POWER_CUT}: NATS ${version} cannot sync each write.`, fix);
  }
  if (isOurs) return ok('It syncs each write.');
  return warning(
    `${POWER_CUT}, unless NATS syncs each write. A client cannot see whether it does.`,
    `Make sure that it has ${SYNC_SETTING}.`,
  );
}

async function tryNats(url: string, log: Logger): Promise<Finding[]> {
  const bus = await Bus.connect(url, log);
  const version = bus.nats.info?.version ?? '';
  await bus.close();
  return [ok(`NATS ${version} answers, with JetStream.`), aboutSyncing(version, !givenUrls().nats)];
}

async function tryRedis(url: string, log: Logger): Promise<Finding[]> {
  const coordination = await Coordination.connect(url, log);
  const info = await coordination.serverInfo().finally(() => coordination.close());
  const valueOf = (name: string) => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  const [version = '', policy = 'noeviction'] = [valueOf('redis_version'), valueOf('maxmemory_policy')];
  const findings = [ok(`Redis ${version} answers.`)];
  if (isOlder(version, '6.2'))
    findings.push((isOlder(version, '5') ? fault : warning)('It is too old for the turn queue.', 'Use 6.2 or later.'));
  if (policy !== 'noeviction')
    findings.push(warning(`It may evict leases and jobs (${policy}).`, 'Set maxmemory-policy to noeviction.'));
  return findings;
}

const SETTINGS = {
  name: 'doctor-settings',
  text: `SELECT current_setting('server_version') AS version,
    current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS syncs`,
};

async function tryPostgres(database: Database): Promise<Finding[]> {
  const [settings] = await database.query<{ version: string; syncs: boolean }>(SETTINGS);
  const pending = await pendingMigrations(database);
  return [
    ok(`Postgres ${settings?.version.split(' ')[0]} answers.`),
    pending.length === 0
      ? ok('The schema is up to date.')
      : warning(
          `The schema lacks ${pending.join(', ')}.`,
          'Run "gatehouse migrate". "gatehouse up" does so by itself.',
        ),
    ...(settings?.syncs
      ? []
      : [warning(`${POWER_CUT}: it does not sync each commit.`, 'Turn on fsync and synchronous_commit.')]),
  ];
}

/** Nothing is started: that would keep an `up` in this folder from starting meanwhile. */
async function tryProgram(name: ServerName): Promise<Finding[]> {
  const { label, variable } = SERVERS[name];
  try {
    const version = await installedVersion(name);
    const found = ok(`${variable} is not set, so "gatehouse up" starts its own ${label} ${version}.`);
    return name === 'nats' ? [found, aboutSyncing(version, true)] : [found];
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return [warning(error.message, 'On a system with apt, "gatehouse up" fetches it by itself.')];
  }
}

/** `store` is there when Postgres answers and has the schema. */
export function serversAt(urls: Partial<ServerUrls>, log: Logger) {
  const database = urls.database ? new Database(urls.database, log) : undefined;
  const tries: Record<ServerName, (url: string) => Promise<Finding[]>> = {
    nats: (url) => tryNats(url, log),
    redis: (url) => tryRedis(url, log),
    database: () => tryPostgres(database as Database),
  };
  const examinations = (Object.keys(tries) as ServerName[]).map((name): Examination => {
    const { label, variable } = SERVERS[name];
    const url = urls[name];
    const fix = `Start it${name === 'nats' ? ' with JetStream on' : ''}, or correct ${variable}. With that unset, "gatehouse up" starts one.`;
    return { subject: label, fix, run: () => (url ? tries[name](url) : tryProgram(name)) };
  });

  async function openStore() {
    return database && (await pendingMigrations(database)).length === 0 ? new Store(database) : undefined;
  }
  return { examinations, store: openStore().catch(() => undefined) };
}
