import { beforeAll, expect, it } from '@jest/globals';
import { botFolder, gatehouse } from '../../test/support/index.js';
import { startKubernetes } from './support/kubernetes.js';

const CHART = 'deploy/helm/gatehouse';
const PRODUCTION = ['--values', 'deploy/helm/production.yaml'];
const VALUES = [
  ['trial', []],
  ['production', PRODUCTION],
] as const;

let cluster: Awaited<ReturnType<typeof startKubernetes>>;
beforeAll(async () => {
  cluster = await startKubernetes();
});

async function dryRun(values: readonly string[]) {
  const manifests = await cluster.helm('template', 'bot', CHART, ...values);
  const apply = ['apply', '--dry-run=server', '--validate=strict', '--warnings-as-errors', '-o', 'json', '-f', '-'];
  const { items } = JSON.parse(await cluster.kubectl(apply, manifests));
  return (kind: string): Record<string, any> =>
    Object.fromEntries(
      items
        .filter((item: any) => item.kind === kind)
        .map((item: any) => [item.metadata.name.replace('bot-gatehouse-', ''), item]),
    );
}

it.each(VALUES)('passes lint and a dry run with %s values, and mounts a sound bot', async (_, values) => {
  expect(await cluster.helm('lint', '--strict', CHART, ...values)).toContain('0 chart(s) failed');
  const all = await dryRun(values);

  const { configMap } = all('Deployment').runner.spec.template.spec.volumes.find(({ name }: any) => name === 'bot');
  const { data } = all('ConfigMap')[configMap.name.replace('bot-gatehouse-', '')];
  const folder = botFolder(Object.fromEntries(configMap.items.map(({ key, path }: any) => [path, data[key]])));
  expect((await gatehouse(['check', folder])).output).toContain('No faults.');
});

it('scales each connector pool alone, runners on backlog, and webhooks on CPU', async () => {
  const all = await dryRun([...PRODUCTION, '--set', 'connectors.mail.replicas=0']);

  const pools = Object.entries(all('Deployment')).filter(([name]) => name.startsWith('connector'));
  expect(pools.map(([name, { spec }]) => [name, spec.replicas, spec.template.spec.containers[0].args.at(-1)])).toEqual([
    ['connector-chat', 3, '--types=slack,discord,telegram'],
    ['connector-mail', 0, '--types=email'],
  ]);
  expect(all('ScaledObject').runner.spec.triggers[1].metadata.query).toContain('namespace="default"');
  expect(Object.keys(all('HorizontalPodAutoscaler'))).toEqual(['webhooks']);
  expect(all('PrometheusRule')['bot-gatehouse'].spec.groups).not.toHaveLength(0);
  expect(all('ConfigMap').dashboards.data).toHaveProperty(['overview.json']);
  expect(all('StatefulSet')).toEqual({});
});

it('takes a bot from the image, and then mounts none', async () => {
  const all = await dryRun(['--set', 'bot.inImage=true']);

  expect(Object.keys(all('ConfigMap'))).toEqual(['nats']);
});

it('keeps its passwords through an upgrade, and rolls the pods only when the bot changes', async () => {
  const read = (object: string, path: string) => cluster.kubectl(['get', object, '-o', `jsonpath={${path}}`]);
  const release = async (name: string) => {
    await cluster.helm('upgrade', '--install', 'gatehouse', CHART, '--set', `bot.files.agent\\.json.name=${name}`);
    return {
      secret: await read('secret/gatehouse', '.data'),
      pod: await read('deploy/gatehouse-runner', '.spec.template'),
    };
  };

  const [first, same, changed] = [await release('one'), await release('one'), await release('two')];

  expect(same).toEqual(first);
  expect(changed.secret).toBe(first.secret);
  expect(changed.pod).not.toBe(first.pod);
});

it.each([
  ['services.runner.replica=2', 'replica'],
  ['servers.bundled=false', 'existingSecret must name a Secret'],
  ['ingress.enabled=true,ingress.host=bot.example.com', 'The demo bot is open to everyone'],
])('refuses %s', async (setting, fault) => {
  const failure = await cluster.helm('template', CHART, '--set', setting).catch((error) => error.cause.stderr);

  expect(failure).toMatch(new RegExp(`Error: [^]*${fault}`));
});
