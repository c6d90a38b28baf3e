import { existsSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { isRoot } from '@gatehouse/servers';
import { expect, it } from '@jest/globals';
import { botFolder, Deployment } from '../../test/support/index.js';
import { ask, ECHO_BOT, fromConda, run, serve, TOOLS } from './support/programs.js';

/** A minimal Debian, in place of the image that a registry would give. */
async function debianRoot(): Promise<string> {
  const root = `${TOOLS}/debian`;
  if (!isRoot()) throw new Error('Building the image with no engine needs root.');
  if (!['/usr/bin/buildah', '/usr/sbin/debootstrap'].every((file) => existsSync(file))) {
    const apt = (...args: string[]) => run('apt-get', ['-o', 'DPkg::Lock::Timeout=300', ...args]);
    await apt('update');
    await apt('install', '--yes', '--no-install-recommends', 'buildah', 'debootstrap');
  }
  if (!existsSync(root)) {
    rmSync(`${root}.new`, { recursive: true, force: true });
    await run('/usr/sbin/debootstrap', ['--variant=minbase', 'bookworm', `${root}.new`]);
    renameSync(`${root}.new`, root);
  }
  return root;
}

it('builds, and answers a message as a user who is not root', async () => {
  const node = dirname(dirname(await fromConda('nodejs=24', 'node')));
  const store = botFolder();
  const storage = ['--root', `${store}/root`, '--runroot', `${store}/run`, '--storage-driver', 'vfs'];
  const buildah = async (...args: string[]) => (await run('buildah', [...storage, ...args])).trim();
  const debian = await debianRoot();
  const base = await buildah('from', 'scratch');
  await buildah('copy', base, debian, '/');
  await buildah('copy', base, node, '/usr/local');
  await buildah('config', '--env', 'PATH=/usr/local/bin:/usr/bin:/bin', base);
  // Where this machine reaches the npm registry through an authority of its own, so must the build.
  if (process.env.NODE_EXTRA_CA_CERTS) {
    await buildah('copy', '--chmod', '644', base, process.env.NODE_EXTRA_CA_CERTS, '/etc/extra-ca.pem');
    await buildah('config', '--env', 'NODE_EXTRA_CA_CERTS=/etc/extra-ca.pem', base);
  }
  await buildah('commit', '--rm', base, 'base');
  const npmCache = (await run('npm', ['config', 'get', 'cache'])).trim();

  await buildah(
    'build',
    '--isolation',
    'chroot',
    '--pull-never',
    '--volume',
    `${npmCache}/_cacache:/root/.npm/_cacache`,
    '--build-arg',
    'BASE=base',
    '--tag',
    'gatehouse',
    '.',
  );

  const container = await buildah('from', '--pull-never', 'gatehouse');
  const { Entrypoint } = JSON.parse(await buildah('inspect', container)).OCIv1.config;
  const { folder, env } = await Deployment.of(ECHO_BOT, { GATEHOUSE_SEALING_KEYS: crypto.randomUUID() });
  await run('chmod', ['755', folder]);
  const settings = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const inside = ['run', '--isolation', 'chroot', '--volume', `${folder}:/bot:ro`, ...settings, container, '--'];
  expect(await buildah(...inside, 'id', '-u')).toBe('1000');
  console.info(await buildah(...inside, 'du', '-sh', '/opt/node_modules/gatehouse'));

  const { match } = await serve(
    'buildah',
    [...storage, ...inside, ...Entrypoint, 'up', '--port', '0'],
    /running at (\S+)\n/,
  );
  expect(await ask(match[1], 'hello')).toContain('You said: hello');
});
