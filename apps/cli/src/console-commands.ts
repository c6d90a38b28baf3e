import type { Command } from 'commander';
import { inWorkspace } from './admin-commands.js';

export function addConsoleCommands(program: Command): void {
  inWorkspace(program.command('sign-in'), 'print a link that signs the owner in to the console, once')
    .option('--url <url>', 'where the bot is reached; by default its publicUrl, or else this machine')
    .option('--next <path>', 'the page to open')
    .action(async (path, options) => (await import('./commands/sign-in.js')).signIn(path, options));

  inWorkspace(
    program.command('trace').argument('<message>', 'its id, or "<connection>:<its id on the platform>"'),
    "show one message's whole way, and why it got no answer",
  ).action(async (message, path, options) => (await import('./commands/trace.js')).trace(message, path, options));

  const failed = program.command('failed').description('turns, deliveries and events that failed');
  const load = () => import('./commands/failed.js');
  inWorkspace(failed.command('list', { isDefault: true }), 'show them').action(async (path, options) =>
    (await load()).list(path, options),
  );
  inWorkspace(failed.command('retry').argument('<id>'), 'try one again').action(async (id, path, options) =>
    (await load()).retry(id, path, options),
  );
  inWorkspace(failed.command('drop').argument('<id>'), 'take one off the list').action(async (id, path, options) =>
    (await load()).drop(id, path, options),
  );
}
