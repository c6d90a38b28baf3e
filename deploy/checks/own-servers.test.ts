import { join } from 'node:path';
import { freePort, isRoot, NOBODY } from '@gatehouse/servers';
import { until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { loopbackCertificate } from '../../libs/testing/src/email/certificate.js';
import { botFolder, closedAtEnd, gatehouse, Service, startServer, writeFiles } from '../../test/support/index.js';
import { ask, ECHO_BOT, natsServer, pgBouncer, redisServer, run, serve } from './support/programs.js';

const password = crypto.randomUUID();

async function natsCluster(folder: string) {
  const { file } = await natsServer();
  const ports = [];
  while (ports.length < 3) ports.push({ client: await freePort(), route: await freePort() });
  const routes = ports.map(({ route }) => `"nats://route:${password}@127.0.0.1:${route}"`).join();
  const nodes = ports.map(({ client, route }, index) => {
    writeFiles(folder, {
      [`${index}.conf`]: `
        server_name: n${index}
        listen: "127.0.0.1:${client}"
        tls { cert_file: certificate.pem, key_file: key.pem }
        authorization { user: app, password: "${password}" }
        jetstream { store_dir: data${index}, max_file_store: 1TB }
        cluster { name: checks, listen: "127.0.0.1:${route}", routes: [${routes}]
          authorization { user: route, password: "${password}" } }`,
    });
    return serve(file, ['-c', `${index}.conf`], /JetStream cluster (new )?metadata leader/, { cwd: folder });
  });
  const servers = ports.map(({ client }) => `127.0.0.1:${client}`);
  return { nodes: await Promise.all(nodes), servers, url: servers.map((at) => `tls://app:${password}@${at}`).join() };
}

async function redisWithTls(folder: string): Promise<string> {
  const [{ file, env }, port] = [await redisServer(), await freePort()];
  const tls = `tls-port ${port}\ntls-cert-file certificate.pem\ntls-key-file key.pem\ntls-auth-clients no`;
  writeFiles(folder, { 'redis.conf': `bind 127.0.0.1\nport 0\nsave ""\nrequirepass ${password}\n${tls}\n` });
  await serve(file, ['redis.conf'], /Ready to accept/, { cwd: folder, env });
  return `rediss://:${password}@127.0.0.1:${port}`;
}

async function pooledWithTls(folder: string, mode: string): Promise<string> {
  const [{ file, env }, port, url] = [await pgBouncer(), await freePort(), new URL(await startServer('database'))];
  writeFiles(folder, {
    users: `"${url.username}" "${url.password}"\n`,
    'pgbouncer.ini': [
      '[databases]',
      `* = host=127.0.0.1 port=${url.port}`,
      '[pgbouncer]',
      `listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\npool_mode = ${mode}`,
      'auth_type = scram-sha-256\nauth_file = users',
      'client_tls_sslmode = require\nclient_tls_cert_file = certificate.pem\nclient_tls_key_file = key.pem\n',
    ].join('\n'),
  });
  // It refuses to run as root.
  if (isRoot()) await run('chown', ['-R', `${NOBODY.uid}`, folder]);
  await serve(file, ['pgbouncer.ini'], /process up/, { cwd: folder, env, ...(isRoot() && NOBODY) });
  return Object.assign(url, { port, search: 'sslmode=verify-full' }).href;
}

it('runs over TLS on PgBouncer in session mode and on three NATS nodes, and outlives one of those', async () => {
  const folder = botFolder();
  const certificate = loopbackCertificate(folder);
  const nats = await natsCluster(folder);
  const urls = {
    GATEHOUSE_NATS_URL: nats.url,
    GATEHOUSE_REDIS_URL: await redisWithTls(folder),
    GATEHOUSE_DATABASE_URL: await pooledWithTls(folder, 'session'),
  };
  const up = ['up', botFolder(ECHO_BOT), '--port', 0];
  expect((await gatehouse(up, { env: urls })).output).toMatch(/self.signed certificate/);

  // The first start makes streams of one copy, which the second must raise.
  const env = { ...urls, NODE_EXTRA_CA_CERTS: certificate.file };
  await (await new Service(up, env).ready()).stop();
  const bot = await new Service(up, { ...env, GATEHOUSE_NATS_REPLICAS: '3' }).ready();
  expect(await ask(bot.url, `big ${'x'.repeat(1_500_000)}`)).toContain('You said: big');

  const tls = { ca: certificate.cert, host: '127.0.0.1' };
  const manager = await jetstreamManager(
    await closedAtEnd(connect({ servers: nats.servers, user: 'app', pass: password, tls })),
  );
  const streams = await Array.fromAsync(manager.streams.list());
  expect(streams.length).toBeGreaterThan(1);
  expect(streams.filter(({ config }) => config.num_replicas !== 3)).toEqual([]);
  const leader = await until(async () => {
    const { cluster } = await manager.streams.info('GATEHOUSE_IN');
    return cluster?.replicas?.every(({ current }) => current) && cluster.leader;
  });

  await nats.nodes[Number(String(leader).slice(1))].stop('SIGKILL');

  await until(async () => (await ask(bot.url, 'still here')).includes('You said: still here'), 120_000);
});

it('cannot run on PgBouncer in transaction mode', async () => {
  const folder = botFolder();
  loopbackCertificate(folder);
  const env = {
    GATEHOUSE_DATABASE_URL: await pooledWithTls(folder, 'transaction'),
    NODE_EXTRA_CA_CERTS: join(folder, 'certificate.pem'),
  };

  await gatehouse(['migrate'], { env });

  expect((await gatehouse(['migrate'], { env })).output).toMatch(/prepared statement .* already exists/);
});
