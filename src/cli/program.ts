import { Command, Option } from 'commander';
import { version } from '../../package.json';
import {
  flagOf,
  OPERATOR_SETTINGS,
  type Setting,
  SHARED_SETTINGS,
  variableOf,
} from '../operator/setting-list.ts';
import type { GlobalOptions, Session } from './session.ts';

// Commands are loaded when they run, so that `--help` costs little more than starting Node.
type Action = (session: Session, ...argumentsThenOptions: never[]) => Promise<void>;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const timeout = (): Option =>
  new Option('--timeout <duration>', 'give up after this long; 0 waits for ever').default('10m');
const output = (): Option => new Option('-o, --output <format>', 'print as data').choices(['json', 'yaml']);
const namespace = (): Option => new Option('-n, --namespace <name>', 'for a namespaced kind');
const controllers = (): Option =>
  new Option('--controllers <groups>', 'the API groups to serve, joined by commas, or all');

function addSettings(command: Command, settings: Record<string, Setting>): Command {
  for (const [name, { value, help }] of Object.entries(settings))
    command.option(`${flagOf(name)} ${value}`, `${help} ($${variableOf(name)})`);
  return command;
}

const NAME_HELP = 'a ControlPlane, or KIND/NAME';

export function createProgram(entryUrl: string): Command {
  const program = new Command('planeyard')
    .description('Kubernetes control planes on demand, as pods in a cluster or as processes on this machine.')
    .version(version, '-V', 'print the version number')
    .option('--host <context>', 'the kubeconfig context of the hosting cluster')
    .option('-k, --kubeconfig <file>', 'use this file instead of $KUBECONFIG')
    .option('--verbose', 'show stack traces and debug logs')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('(add --help for usage)');

  const define = (
    usage: string,
    description: string,
    load: () => Promise<Action>,
    hidden = false,
  ): Command => {
    const command = program.command(usage, { hidden }).description(description);
    return command.action(async (...args: unknown[]) => {
      const [action, { openSession }] = await Promise.all([load(), import('./session.ts')]);
      const session = openSession(entryUrl, command.optsWithGlobals<GlobalOptions>());
      await session.run(() => action(session, ...(args as never[])));
    });
  };

  program.commandsGroup('Planes:');
  define(
    'create',
    'create a control plane, wait for it, and select its context',
    async () => (await import('./commands/create.ts')).create,
  )
    .argument('<name>')
    .option('-t, --type <type>', 'the type of plane', 'k8s')
    .option('-b, --backend <backend>', 'dedicated (the default) or shared')
    .option('-p, --postcreate-hook <hook>', 'a PostCreateHook to run')
    .option('-e, --set <key=value>', "a variable for the hook's templates; may be repeated", collect)
    .option('--version <version>', 'the Kubernetes version, such as 1.34.3 or 1.33')
    .option('--workloads', 'run the scheduler and the workload controllers')
    .option('--if-missing', 'take a plane of this name that exists already')
    .addOption(timeout());
  define(
    'apply',
    'apply manifests to the host, and wait for the planes among them',
    async () => (await import('./commands/apply.ts')).apply,
  )
    .requiredOption(
      '-f, --filename <path>',
      'a file, a folder, or - for standard input; may be repeated',
      collect,
    )
    .option('-R, --recursive', "read a folder's subfolders too")
    .option('--no-wait', 'do not wait for Ready')
    .option('--dry-run', 'check the manifests and show what they stand for, changing nothing')
    .addOption(namespace())
    .addOption(timeout());
  define('list', 'list the planes', async () => (await import('./commands/list.ts')).list)
    .alias('ls')
    .addOption(output());
  define(
    'describe',
    "show a plane's conditions and parts",
    async () => (await import('./commands/describe.ts')).describe,
  )
    .argument('<name>', NAME_HELP)
    .addOption(namespace())
    .addOption(output());
  define('logs', "print a component's log", async () => (await import('./commands/logs.ts')).logs)
    .argument('<name>', `${NAME_HELP}; planeyard-local for the local host`)
    .argument('[component]', 'the API server if left out')
    .option('-f, --follow', 'keep printing')
    .option('--tail <lines>', 'only the last lines')
    .addOption(namespace());
  define(
    'kubeconfig',
    "print a plane's admin kubeconfig",
    async () => (await import('./commands/kubeconfig.ts')).kubeconfig,
  )
    .argument('<name>', NAME_HELP)
    .addOption(namespace())
    .addOption(timeout());
  define(
    'ctx',
    "select a plane's context, or the host's",
    async () => (await import('./commands/ctx.ts')).ctx,
  )
    .argument(
      '[name]',
      `${NAME_HELP}; the host if left out; "list" lists the contexts and "get" prints the current one`,
    )
    .addOption(namespace())
    .addOption(output())
    .addOption(timeout());
  define(
    'delete',
    'delete planes with their data and contexts',
    async () => (await import('./commands/delete.ts')).deletePlanes,
  )
    .argument('<names...>', NAME_HELP)
    .option('--no-wait', 'do not wait until they are gone')
    .option('--ignore-not-found', 'a plane that does not exist is no error')
    .addOption(namespace())
    .addOption(timeout());

  program.commandsGroup('Members of a hub:');
  const MEMBER_HELP = 'a ControlPlane, or with --context the name that a cluster has in the hub';
  const memberContext = (): Option =>
    new Option('--context <name>', "the kubeconfig context of the member's cluster");
  define(
    'join',
    'make a cluster a member of a Karmada hub',
    async () => (await import('./commands/join.ts')).join,
  )
    .argument('<member>', MEMBER_HELP)
    .requiredOption('--to <hub>', NAME_HELP)
    .addOption(memberContext())
    .option('--server <url>', 'where the hub reaches the member, if that differs from its kubeconfig')
    .addOption(namespace())
    .addOption(timeout());
  define(
    'unjoin',
    'take a member out of its hub, with what was propagated to it',
    async () => (await import('./commands/join.ts')).unjoin,
  )
    .argument('<member>', MEMBER_HELP)
    .option('--from <hub>', NAME_HELP)
    .addOption(new Option('--to <hub>').hideHelp())
    .addOption(memberContext())
    .option('--force', "remove only the hub's side, for a member that is gone")
    .addOption(namespace())
    .addOption(timeout());

  program.commandsGroup('The local host:');
  define('up', 'start the local host and its planes', async () => (await import('./commands/up.ts')).up)
    .addOption(controllers())
    .addOption(timeout());
  define(
    'down',
    'stop the local host and its planes, keeping their data',
    async () => (await import('./commands/down.ts')).down,
  )
    .option('--purge', 'also delete all their data and contexts')
    .addOption(timeout());
  define(
    'local-host',
    'run the local host',
    async () => (await import('./commands/local-host.ts')).localHost,
    true,
  ).addOption(controllers());

  program.commandsGroup('A hosting cluster:');
  const init = define(
    'init',
    'install or upgrade the operator in the current cluster, and make that the host',
    async () => (await import('./commands/init.ts')).init,
  )
    .option('--image <reference>', `the operator's image; planeyard:${version} by default`)
    .option('--replicas <count>', 'one leads and the others stand by; 1 by default')
    .option('--image-pull-secret <name>', "for the operator's image; may be repeated", collect);
  addSettings(init, SHARED_SETTINGS).addOption(timeout());
  define(
    'uninstall',
    'remove the operator from a cluster that has no planes left',
    async () => (await import('./commands/uninstall.ts')).uninstall,
  )
    .option(
      '--namespace <name>',
      'where an operator in the foreground kept its lease, if not planeyard-system',
    )
    .addOption(timeout());
  const operator = define(
    'operator',
    'run the operator in the foreground, with planes as pods',
    async () => (await import('./commands/operator.ts')).operator,
  );
  addSettings(operator, OPERATOR_SETTINGS);
  define(
    'images',
    "print the default images, or all that a manifest's planes need",
    async () => (await import('./commands/images.ts')).images,
  )
    .option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated', collect)
    .option('-R, --recursive', "read a folder's subfolders too")
    .option('--registry <host>', 'print them as they are named on this mirror ($PLANEYARD_REGISTRY)')
    .addOption(output());

  program.commandsGroup('Other:');
  define(
    'forward',
    'forward a local port to a plane',
    async () => (await import('./commands/forward.ts')).forward,
    true,
  ).argument('<id>');
  define(
    'doctor',
    'check the set-up and say how to mend it',
    async () => (await import('./commands/doctor.ts')).doctor,
  ).addOption(output());
  define(
    'version',
    'print the version',
    async () => (await import('./commands/version.ts')).version,
  ).addOption(output());
  define(
    'completion',
    'print a script that completes commands and plane names',
    async () => (await import('./commands/completion.ts')).completion,
  ).addArgument(program.createArgument('<shell>').choices(['bash', 'zsh', 'fish']));
  define(
    '__complete [words...]',
    'list what may follow',
    async () => (await import('./commands/completion.ts')).complete,
    true,
  );
  return program.helpCommand(true);
}
