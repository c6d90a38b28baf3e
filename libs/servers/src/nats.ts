import { join } from 'node:path';
import { versionOf } from './commands.js';
import { writePrivate } from './files.js';
import { HOST, type Server, USER } from './server.js';

export const nats: Server = {
  name: 'nats',
  title: 'NATS',
  programs: ['nats-server'],
  usualFolders: (root) => [join(root, 'usr/sbin')],
  debianPackages: async () => ['nats-server'],
  brewFormula: 'nats-server',
  readyLine: 'Server is ready',
  url: (port, password) => `nats://${USER}:${password}@${HOST}:${port}`,

  async prepare({ installations: [{ bin, env }], folder, port, password }) {
    const file = join(bin, 'nats-server');
    const { major, minor } = await versionOf({ file, env });
    const canSyncEachWrite = major > 2 || minor >= 10;
    const config = join(folder, 'nats.conf');
    const settings = [
      `listen: "${HOST}:${port}"`,
      `authorization { user: ${USER}, password: "${password}" }`,
      'jetstream {',
      '  store_dir: "data"',
      // Streams reserve their whole limit. The default is a share of the free disk, which may be too small for that.
      '  max_file_store: 1TB',
      ...(canSyncEachWrite ? ['  sync_interval: always'] : []),
      '}',
    ];
    writePrivate(config, `${settings.join('\n')}\n`);
    return { file, args: ['-c', config], env, cwd: folder };
  },
};
