import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, unpacked } from '@gatehouse/servers';
import { until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  atEnd,
  botFolder,
  metricsAddressOf,
  observedBot,
  pointAt,
  ROOT,
  SERVICES,
  tell,
} from '../../test/support/index.js';

const FOLDER = join(ROOT, 'deploy/observability');
const VARIABLES: Record<string, string> = {
  __rate_interval: '1m',
  __range: '5m',
  namespace: '.*',
  connection: '.*',
  input_price: '3',
  output_price: '15',
};

const read = (file: string) => readFileSync(join(FOLDER, file), 'utf8');
const alertsIn = (file: string, pattern: RegExp) => new Set(read(file).match(pattern));
const queries: string[] = readdirSync(join(FOLDER, 'dashboards'))
  .flatMap((file) => JSON.parse(read(`dashboards/${file}`)).panels)
  .flatMap(({ targets }) => targets)
  .map(({ expr }) => expr.replace(/\$(\w+)/g, (_: string, name: string) => VARIABLES[name]));

let debian: Awaited<ReturnType<typeof unpacked>>;

beforeAll(async () => {
  debian = await unpacked({ title: 'Prometheus', debianPackages: async () => ['prometheus'] });
});

async function startPrometheus(targets: string[]) {
  const folder = botFolder({
    'prometheus.yml': {
      global: { scrape_interval: '2s', evaluation_interval: '2s' },
      rule_files: [join(FOLDER, 'alerts.yml')],
      scrape_configs: [{ job_name: 'gatehouse', static_configs: [{ targets }] }],
    },
  });
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(
    join(debian.root, 'usr/bin/prometheus'),
    ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`],
    { cwd: folder, env: debian.env, stdio: 'ignore' },
  );
  const exited = once(child, 'close');
  atEnd(() => child.kill() && exited);
  await until(() =>
    fetch(`http://${address}/-/ready`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );

  return async (query: string): Promise<number[]> => {
    const response = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
    const { data, error } = (await response.json()) as any;
    if (error) throw new Error(`${query}: ${error}`);
    return data.result.map(({ value }: any) => Number(value[1])).filter(Number.isFinite);
  };
}

it('fires each alert in promtool', async () => {
  const { stdout } = await promisify(execFile)(
    join(debian.root, 'usr/bin/promtool'),
    ['test', 'rules', 'alerts.test.yml'],
    { cwd: FOLDER, env: debian.env },
  );
  expect(stdout).toContain('SUCCESS');
  expect(alertsIn('alerts.test.yml', /(?<=- alertname: )\w+/g)).toEqual(alertsIn('alerts.yml', /(?<=alert: )\w+/g));
});

it('gives every dashboard query and every metric of an alert data, when Prometheus scrapes a bot at work', async () => {
  const { deployment, github, telegram } = await observedBot();
  const services = await Promise.all(SERVICES.map((name) => deployment.run(name, 0, '--metrics-port', '0')));
  pointAt(services[SERVICES.indexOf('webhooks')]!, github, 'github');
  const ask = await startPrometheus(await Promise.all(services.map(metricsAddressOf)));
  await until(async () => (await ask('up == 1')).length === SERVICES.length);

  const ofAlerts = alertsIn('alerts.yml', /gatehouse_\w+/g);
  let empty = [...queries, ...ofAlerts];
  for (let round = 1; round <= 15 && empty.length > 0; round++) {
    for (const platform of [github, telegram])
      await tell(platform, ...['hello', 'note 1', 'fail'].map((text, index) => ({ thread: index + 1, text })));
    await deployment.settled();
    await until(async () => (await ask('sum(gatehouse_deliveries_total)'))[0] === round * 6);
    const results = await Promise.all(empty.map(ask));
    empty = empty.filter((_, index) => results[index]?.length === 0);
  }
  expect(empty).toEqual([]);

  // Six processes report each connection, and a panel counts it once.
  const connected = queries.find((query) => /^sum.*state="connected"/.test(query)) as string;
  await until(async () => (await ask(connected))[0] === 2);
  await until(async () => (await ask('ALERTS{alertname="GatehouseFailedWork", alertstate="firing"}')).length);
});
