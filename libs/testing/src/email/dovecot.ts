import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePort, isRoot, NOBODY, unpacked } from '@gatehouse/servers';
import { until } from '../until.js';

export interface Account {
  user: string;
  password: string;
  /** Where Dovecot asks whose an access token is. The token is appended. */
  tokenInfoUrl: string;
}

export interface Dovecot {
  port: number;
  maildir: string;
  stop(): Promise<void>;
}

const DOVECOT = { title: 'Dovecot', debianPackages: async () => ['dovecot-core', 'dovecot-imapd'] };
const MODULES = '/usr/lib/dovecot/modules';
// Dovecot and its children share the shell's new process group. They end when our pipe closes, even if we are killed.
const TIED_TO_US = '"$0" "$@" </dev/null & read -r line; kill -KILL 0';

/** Dovecot serves no mail as root. */
const runAs = isRoot() ? NOBODY : undefined;

export function giveToDovecot(path: string): void {
  if (runAs) chownSync(path, runAs.uid, runAs.gid);
}

/** Debian's Dovecot 2.3 with one account, on a free loopback port. */
export async function startDovecot(account: Account): Promise<Dovecot> {
  const { root, env } = await unpacked(DOVECOT);
  const folder = mkdtempSync(join(tmpdir(), 'dovecot-'));
  giveToDovecot(folder);
  const port = await freePort();
  const config = join(folder, 'dovecot.conf');
  writeFileSync(config, configOf(root, folder, port));
  writeFileSync(join(folder, 'users'), `${account.user}:{PLAIN}${account.password}\n`);
  writeFileSync(join(folder, 'oauth.conf'), `tokeninfo_url = ${account.tokenInfoUrl}\nusername_attribute = email\n`);

  relocateModules(root, folder);

  // Dovecot would look for doveconf in /usr/bin, so doveconf starts Dovecot.
  const doveconf = [join(root, 'usr/bin/doveconf'), '-f', 'service=master', '-c', config, '-m', 'master', '-p', '-e'];
  const shell = spawn('/bin/sh', ['-c', TIED_TO_US, ...doveconf, join(root, 'usr/sbin/dovecot'), '-F', '-c', config], {
    ...runAs,
    cwd: '/',
    env: {
      ...env,
      LD_LIBRARY_PATH: [
        folder,
        join(root, 'usr/lib/dovecot'),
        join(root, MODULES, 'old-stats'),
        env.LD_LIBRARY_PATH,
      ].join(delimiter),
    },
    stdio: ['pipe', 'ignore', 'pipe'],
    detached: true,
  });
  let output = '';
  shell.stderr.setEncoding('utf8').on('data', (text: string) => (output += text));
  const ended = once(shell, 'exit');
  async function stop() {
    shell.stdin.destroy();
    await ended;
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  await until(() => /starting up|Fatal|error while loading/.test(output));
  if (output.includes('starting up')) return { port, maildir: join(folder, 'mail'), stop };
  await stop();
  if (output.includes('already in use')) return startDovecot(account);
  throw new Error(`Dovecot did not start:\n${output}`);
}

/**
 * The login process always loads a TLS module, from a folder that is compiled in and that no setting changes. So it
 * gets a copy of the library in which that path, at the same length, leads to a link in its working folder.
 */
function relocateModules(root: string, folder: string): void {
  const library = readFileSync(join(root, 'usr/lib/dovecot/libdovecot.so.0'));
  library.write(`.${'modules'.padStart(MODULES.length - 1, '/')}`, library.indexOf(`${MODULES}\0`));
  writeFileSync(join(folder, 'libdovecot.so.0'), library);
  mkdirSync(join(folder, 'run'));
  giveToDovecot(join(folder, 'run'));
  symlinkSync(join(root, MODULES), join(folder, 'run/modules'));
}

function configOf(root: string, folder: string, port: number): string {
  const [user, group] = ['-un', '-gn'].map((flag) =>
    execFileSync('id', [flag], { ...runAs, cwd: '/' })
      .toString()
      .trim(),
  );
  return `
    protocols = imap
    listen = 127.0.0.1
    base_dir = ${folder}/run
    state_dir = ${folder}/state
    libexec_dir = ${root}/usr/lib/dovecot
    mail_plugin_dir = ${root}${MODULES}
    import_environment = LD_LIBRARY_PATH
    log_path = /dev/stderr
    default_login_user = ${user}
    default_internal_user = ${user}
    default_internal_group = ${group}
    first_valid_uid = 1
    ssl = no
    disable_plaintext_auth = no
    auth_mechanisms = plain xoauth2
    auth_failure_delay = 0
    mail_location = maildir:${folder}/mail
    mail_fsync = never
    mailbox_idle_check_interval = 1s
    passdb {
      driver = passwd-file
      mechanisms = plain
      args = ${folder}/users
    }
    passdb {
      driver = oauth2
      mechanisms = xoauth2
      args = ${folder}/oauth.conf
    }
    userdb {
      driver = static
      args = uid=${user} gid=${group} home=${folder}
    }
    service anvil {
      chroot =
      unix_listener anvil-auth-penalty {
        mode = 0
      }
    }
    service imap-login {
      chroot =
      inet_listener imap {
        port = ${port}
      }
    }
  `;
}
