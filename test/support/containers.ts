import { randomBytes } from 'node:crypto';
import { freePort, type ServerName, type ServerUrls } from '@gatehouse/servers';
import { GenericContainer, type StartedTestContainer, Wait } from 'testcontainers';
import type { TestServers } from './servers.js';

const recipes = (password: string) => ({
  nats: {
    port: 4222,
    url: (address: string) => `nats://app:${password}@${address}`,
    container: new GenericContainer('nats:2.11-alpine')
      .withCopyContentToContainer([
        {
          target: '/etc/nats/test.conf',
          content: `authorization { user: app, password: "${password}" }\njetstream { store_dir: /data, max_file_store: 1TB }\n`,
        },
      ])
      .withCommand(['nats-server', '-c', '/etc/nats/test.conf'])
      .withWaitStrategy(Wait.forLogMessage('Server is ready')),
  },
  redis: {
    port: 6379,
    url: (address: string) => `redis://:${password}@${address}`,
    container: new GenericContainer('redis:7.4-alpine')
      .withCommand(['redis-server', '--requirepass', password, '--save', ''])
      .withWaitStrategy(Wait.forLogMessage('Ready to accept connections')),
  },
  database: {
    port: 5432,
    url: (address: string) => `postgres://app:${password}@${address}/postgres`,
    container: new GenericContainer('postgres:17-alpine')
      .withEnvironment({ POSTGRES_USER: 'app', POSTGRES_PASSWORD: password })
      // Over TCP, since the image first runs a server that has only a socket.
      .withWaitStrategy(Wait.forSuccessfulCommand('pg_isready -h 127.0.0.1')),
  },
});

/** Starts a container for each server that is not given. */
export async function startContainers(given: Partial<ServerUrls> = {}): Promise<TestServers> {
  const urls = { ...given } as ServerUrls;
  const started = new Map<string, StartedTestContainer>();
  await Promise.all(
    Object.entries(recipes(randomBytes(24).toString('hex'))).map(async ([name, { port, url, container }]) => {
      if (given[name as ServerName]) return;
      // A port that Docker chose would change at a restart.
      const host = await freePort();
      const running = await container.withExposedPorts({ container: port, host }).start();
      started.set(name, running);
      urls[name as ServerName] = url(`${running.getHost().replace('localhost', '127.0.0.1')}:${host}`);
    }),
  );
  return {
    urls,
    crash: async (name) => started.get(name)?.restart({ timeout: 0 }),
    stop: async () => {
      await Promise.all([...started.values()].map((each) => each.stop()));
    },
  };
}
