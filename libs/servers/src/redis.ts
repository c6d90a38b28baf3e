import { join } from 'node:path';
import { writePrivate } from './files.js';
import { HOST, type Server } from './server.js';

export const redis: Server = {
  name: 'redis',
  title: 'Redis',
  programs: ['redis-server'],
  usualFolders: () => [],
  // The server's program is a link to one in redis-tools.
  debianPackages: async () => ['redis-server', 'redis-tools'],
  brewFormula: 'redis',
  readyLine: 'Ready to accept connections',
  url: (port, password) => `redis://:${password}@${HOST}:${port}`,

  async prepare({ installations: [{ bin, env }], folder, port, password }) {
    const config = join(folder, 'redis.conf');
    const settings = [
      `bind ${HOST}`,
      `port ${port}`,
      `requirepass ${password}`,
      'appendonly no',
      'save ""',
      'maxmemory-policy noeviction',
    ];
    writePrivate(config, `${settings.join('\n')}\n`);
    return { file: join(bin, 'redis-server'), args: [config], env, cwd: folder };
  },
};
