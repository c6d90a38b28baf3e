import { DECISIONS, messageOf, SetupError } from '@gatehouse/core';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { addAdminCommands } from './admin-commands.js';
import { addConsoleCommands } from './console-commands.js';
import { SERVICES } from './hosting/service-names.js';
import { folderArgument as folder, withModelFlags } from './scaffold/flags.js';

function portNumber(value: string): number {
  if (!/^\d+$/.test(value) || Number(value) > 65_535) throw new InvalidArgumentError('A port is a number up to 65535.');
  return Number(value);
}

function wholeNumber(least: number, most: number) {
  return (value: string): number => {
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

const port = () =>
  new Option('--port <number>', 'the port to serve on').argParser(portNumber).default(3000).env('PORT');
const metricsPort = () =>
  new Option('--metrics-port <number>', 'the port to serve /metrics on; off unless given').argParser(portNumber);
const json = () => new Option('--json', 'print JSON');

// Each command loads only its own code, so that `check` does not wait for what `up` needs.
const program = new Command('gatehouse').description('One AI agent on every chat platform').showHelpAfterError();

withModelFlags(program.command('init').option('--name <name>', "the bot's name"))
  .description('start a bot, with a model or a demo agent that needs no key')
  .addArgument(folder())
  .action(async (path, options) => (await import('./commands/init.js')).init(path, options));

program
  .command('add')
  .description('add a model, an HTTP API or a connection; "add --help" lists the types')
  .argument('[type]')
  .addArgument(folder())
  .helpOption(false)
  .allowUnknownOption()
  .allowExcessArguments()
  .action(async (_type, _path, _options, { args }) => (await import('./commands/add.js')).add(args));

program
  .command('up')
  .description('run every service in one process, with NATS, Redis and Postgres unless their URLs are set')
  .addArgument(folder())
  .addOption(port())
  .addOption(metricsPort())
  .option('--host <address>', 'the address to serve on', '127.0.0.1')
  .action(async (path, options) => (await import('./commands/up.js')).up(path, options));

program
  .command('run')
  .description(
    'run one service, on servers named by GATEHOUSE_NATS_URL, GATEHOUSE_REDIS_URL and GATEHOUSE_DATABASE_URL',
  )
  .addArgument(new Argument('<service>').choices(SERVICES))
  .addArgument(folder())
  .addOption(port())
  .addOption(metricsPort())
  .option('--host <address>', 'the address to serve on, such as 0.0.0.0 in a container', '127.0.0.1')
  .option('--types <types>', 'the channel types that a connector takes, with commas between', (list) => list.split(','))
  .action(async (service, path, options) => (await import('./commands/run.js')).run(service, path, options));

program
  .command('check')
  .description("list every fault in a bot's folder, with no network and no secrets")
  .addArgument(folder())
  .addOption(json())
  .action(async (path, options) => (await import('./commands/check.js')).check(path, options));

program
  .command('doctor')
  .description('try every credential and server of a bot, and say how to mend what fails')
  .addArgument(folder())
  .option('--timeout <seconds>', 'how long to wait for each', wholeNumber(1, 3600), 30)
  .addOption(json())
  .action(async (path, options) => (await import('./commands/doctor.js')).doctor(path, options));

program
  .command('logs')
  .description('print the recent lines of a log, and follow it')
  .argument('[type]', "a channel type, for its connections' lines alone")
  .argument('[folder]', "the bot's folder, by default the current one")
  .option('-n, --lines <count>', 'how many recent lines to print', wholeNumber(0, 1_000_000), 100)
  .option('--no-follow', 'stop after the recent lines')
  .addOption(json())
  .action(async (type, path, options) => (await import('./commands/logs.js')).logs(type, path, options));

program
  .command('chat')
  .description('talk to the agent in this terminal')
  .addArgument(folder())
  .option('--thread <name>', 'go on with a named conversation')
  .action(async (path, options) => (await import('./commands/chat.js')).chat(path, options));

program
  .command('status')
  .description('show connections, lease holders and backlog')
  .addArgument(folder())
  .addOption(json())
  .action(async (path, options) => (await import('./commands/status.js')).status(path, options));

program
  .command('send')
  .description("send a text to a chat, as the agent's own words")
  .argument('<to>', '"owner", or <connection>:<chat>')
  .argument('<text>', 'Markdown, or - to read it from standard input')
  .addArgument(folder())
  .option('--key <key>', 'an idempotency key: with the same one, the text is sent once')
  .option('--workspace <id>', 'the workspace of the connection', 'default')
  .addOption(json())
  .action(async (to, text, path, options) => (await import('./commands/send.js')).send(to, text, path, options));

const schedule = program.command('schedule').description('the files in schedules/');

schedule
  .command('list', { isDefault: true })
  .description('show when each last ran and runs next')
  .addArgument(folder())
  .addOption(json())
  .action(async (path, options) => (await import('./commands/schedule.js')).list(path, options));

schedule
  .command('run')
  .description('run one now, besides its own times, and wait until its answer is sent')
  .argument('<name>')
  .addArgument(folder())
  .action(async (name, path) => (await import('./commands/schedule.js')).run(name, path));

const approvals = program.command('approvals').description('requests for approval, and lasting grants');
const loadApprovals = () => import('./commands/approvals.js');

approvals
  .command('list', { isDefault: true })
  .description('show the open requests')
  .addArgument(folder())
  .addOption(json())
  .action(async (path, options) => (await loadApprovals()).list(path, options));

approvals
  .command('decide')
  .description('decide a request')
  .argument('<request>', 'its code or its id')
  .addArgument(new Argument('<decision>').choices(DECISIONS))
  .addArgument(folder())
  .option('--reason <text>', 'told to the model with a rejection')
  .option('--input <json>', 'the new arguments of an edit')
  .addOption(json())
  .action(async (request, decision, path, options) =>
    (await loadApprovals()).decideRequest(request, decision, path, options),
  );

approvals
  .command('grants')
  .description('show who may run which tool unasked')
  .addArgument(folder())
  .addOption(json())
  .action(async (path, options) => (await loadApprovals()).listGrants(path, options));

approvals
  .command('revoke')
  .description('end a grant')
  .argument('<grant>', 'its id')
  .addArgument(folder())
  .action(async (grant, path) => (await loadApprovals()).revoke(grant, path));

addAdminCommands(program);
addConsoleCommands(program);

program
  .command('migrate')
  .description("bring the database's schema up to date")
  .addArgument(folder())
  .option('--check', 'change nothing, and exit with 1 if a migration is pending')
  .addOption(json())
  .action(async (path, options) => (await import('./commands/migrate.js')).migrate(path, options));

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof SetupError ? error.message : ((error as Error).stack ?? messageOf(error)));
  process.exitCode = 1;
}
// A bot's own code may have left timers or sockets open.
process.stdout.write('', () => process.exit());
