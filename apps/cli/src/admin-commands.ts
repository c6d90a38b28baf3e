import { DEFAULT_WORKSPACE, ROLES } from '@gatehouse/core';
import { Argument, type Command, Option } from 'commander';
import { folderArgument } from './scaffold/flags.js';

const WHO = 'their id, email address or name';

const onBot = (command: Command, description: string) =>
  command.description(description).addArgument(folderArgument()).option('--json', 'print JSON');

export const inWorkspace = (command: Command, description: string) =>
  onBot(command, description).option('--workspace <id>', 'the workspace', DEFAULT_WORKSPACE);

const withNewMember = (command: Command) =>
  command
    .option('--email <address>', 'a platform that verifies this address links them')
    .addOption(new Option('--role <role>').choices(ROLES.filter((role) => role !== 'owner')).default('member'));

const withGrants = (command: Command) =>
  command
    .option('--model', "let it use the folder's model and key")
    .option('--tools <names>', "let it use these of the folder's tools, with commas between", (list) =>
      list.split(','),
    );

function addMemberCommands(member: Command): void {
  const load = () => import('./commands/member.js');
  inWorkspace(member.command('list', { isDefault: true }), 'show the members and their linked accounts').action(
    async (path, options) => (await load()).list(path, options),
  );
  withNewMember(inWorkspace(member.command('add').argument('<name>'), 'add a member')).action(
    async (name, path, options) => (await load()).add(name, path, options),
  );
  withNewMember(inWorkspace(member.command('invite'), 'make an invitation that works once'))
    .option('--expires-in <duration>', 'such as 8h; 7d unless given')
    .action(async (path, options) => (await load()).invite(path, options));
  inWorkspace(
    member.command('role').argument('<member>', WHO).addArgument(new Argument('<role>').choices(ROLES)),
    'change a role; "owner" makes the present owner an admin',
  ).action(async (who, role, path, options) => (await load()).setRole(who, role, path, options));
  inWorkspace(member.command('remove').argument('<member>', WHO), 'remove a member, and end their tokens').action(
    async (who, path, options) => (await load()).remove(who, path, options),
  );
  inWorkspace(
    member.command('unlink').argument('<member>', WHO).argument('<realm>', 'what "list" shows before the colon'),
    'unlink a chat account',
  ).action(async (who, realm, path, options) => (await load()).unlink(who, realm, path, options));
}

function addTokenCommands(token: Command): void {
  const load = () => import('./commands/token.js');
  inWorkspace(token.command('list', { isDefault: true }), 'show the tokens').action(async (path, options) =>
    (await load()).list(path, options),
  );
  inWorkspace(token.command('create'), 'make a token, and print it this once')
    .option('--member <member>', `who it acts as, by ${WHO}; the owner unless given`)
    .option('--name <name>', 'what it is for')
    .option('--expires-in <duration>', 'such as 30d; never unless given')
    .action(async (path, options) => (await load()).create(path, options));
  inWorkspace(token.command('revoke').argument('<token>', 'its id'), 'end a token').action(async (id, path, options) =>
    (await load()).revoke(id, path, options),
  );
}

function addWorkspaceCommands(workspace: Command): void {
  const load = () => import('./commands/workspace.js');
  onBot(workspace.command('list', { isDefault: true }), 'show the workspaces').action(async (path, options) =>
    (await load()).list(path, options),
  );
  withGrants(onBot(workspace.command('create').argument('<id>'), "make a workspace, and print its owner's token"))
    .option('--name <name>', "the workspace's name")
    .option('--owner <name>', "its owner's name")
    .option('--email <address>', "its owner's email address")
    .action(async (id, path, options) => (await load()).create(id, path, options));
  withGrants(onBot(workspace.command('grant').argument('<id>'), "replace what of the folder's it may use")).action(
    async (id, path, options) => (await load()).grant(id, path, options),
  );
  onBot(workspace.command('delete').argument('<id>'), 'delete a workspace and all that it holds')
    .option('--yes', 'do it; there is no way back')
    .action(async (id, path, options) => (await load()).remove(id, path, options));
  inWorkspace(workspace.command('connections'), "show a workspace's connections").action(async (path, options) =>
    (await load()).connections(path, options),
  );
  inWorkspace(workspace.command('audit'), 'show who did what, newest first')
    .option('--limit <number>', 'how many entries; 50 unless given')
    .option('--after <key>', 'go on after a page')
    .action(async (path, options) => (await load()).audit(path, options));
  onBot(workspace.command('reseal'), 'seal all credentials under the first of GATEHOUSE_SEALING_KEYS').action(
    async (path, options) => (await load()).reseal(path, options),
  );
}

function addThreadCommands(thread: Command): void {
  const load = () => import('./commands/thread.js');
  const named = (name: string) => thread.command(name).argument('<thread>', 'its id, or <connection>:<key>');
  inWorkspace(thread.command('list', { isDefault: true }), 'show the paused threads')
    .option('--all', 'show the latest threads, paused or not')
    .action(async (path, options) => (await load()).list(path, options));
  inWorkspace(named('pause'), 'silence the agent in a thread')
    .option('--reason <text>', 'shown to staff')
    .option('--resume-after <duration>', 'in place of handoff.resumeAfter')
    .action(async (id, path, options) => (await load()).pause(id, path, options));
  inWorkspace(named('resume'), 'give a thread back to the agent')
    .option('--answer', 'let it answer the last message, unless staff have')
    .action(async (id, path, options) => (await load()).resume(id, path, options));
}

/** The commands that call routes of the admin API. */
export function addAdminCommands(program: Command): void {
  inWorkspace(program.command('pair'), 'get a code that links your own chat account')
    .option('--member <member>', `who it is for, by ${WHO}; the owner unless given`)
    .action(async (path, options) => (await import('./commands/pair.js')).pair(path, options));
  addMemberCommands(program.command('member').description("a workspace's people and their roles"));
  addTokenCommands(program.command('token').description('tokens for the admin API and the exposures'));
  addWorkspaceCommands(program.command('workspace').description('the workspaces of this deployment'));
  addThreadCommands(program.command('thread').description('take a thread from the agent, and give it back'));
  inWorkspace(program.command('usage'), 'show token use by connection and by person')
    .option('--days <number>', 'days of UTC, up to and with today; 1 unless given')
    .option('--limit <number>', 'how many people; 50 unless given')
    .action(async (path, options) => (await import('./commands/usage.js')).usage(path, options));
  inWorkspace(
    program.command('erase').argument('<person>', '<connection>:<sender id>, user:<id>, an email address or a +number'),
    'forget a person and all that they wrote; there is no way back',
  )
    .option('--dry-run', 'count what would go, and change nothing')
    .action(async (who, path, options) => (await import('./commands/erase.js')).erase(who, path, options));
  inWorkspace(program.command('export'), 'write a workspace as one file, without credentials')
    .option('-o, --output <file>', 'in place of standard output')
    .action(async (path, options) => (await import('./commands/export.js')).exportWorkspace(path, options));
  onBot(program.command('import').argument('<file>', '- for standard input'), 'make a workspace from an export').action(
    async (file, path, options) => (await import('./commands/import.js')).importWorkspace(file, path, options),
  );
}
