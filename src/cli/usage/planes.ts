import { type Command, Option } from 'commander';
import { collect, type Define, NAME_HELP, namespace, output, planeType, timeout } from './common.ts';

function addHookOptions(command: Command): Command {
  return command
    .option('-p, --postcreate-hook <hook>', 'a PostCreateHook to apply; may be repeated', collect)
    .option('-e, --set <key=value>', "a variable for the hooks' templates; may be repeated", collect)
    .option(
      '--wait-for-hooks',
      "Ready waits until the hooks' Jobs have finished and their workloads are ready",
    );
}

export function definePlanes(program: Command, define: Define): void {
  const asKflex = program.name() === 'kflex';
  program.commandsGroup('Planes:');
  const create = define(
    'create',
    'create a control plane, wait for it, and select its context',
    () => import('../commands/create.ts'),
  )
    .argument('<name>')
    .addOption(planeType(' or host; k8s by default'))
    .option('-b, --backend <backend>', `dedicated or shared; ${asKflex ? 'shared' : 'dedicated'} by default`)
    .addOption(new Option('--backend-type <backend>').conflicts('backend').hideHelp())
    .option('--version <version>', 'the Kubernetes version, such as 1.34.3 or 1.33')
    .option('--workloads', 'run the scheduler and the workload controllers')
    .option(
      '--from-pool <pool>',
      "take one of this pool's planes, with its settings; a new one if it is empty",
    )
    .option('--ttl <duration>', 'delete the plane after this long')
    .option(
      '--sleep-after <duration>',
      'stop the plane after this long with no request; the next one wakes it',
    )
    .option('--timings', 'show where the time went')
    .option('--if-missing', 'take a plane of this name that exists already');
  addHookOptions(create).addOption(timeout());
  const adopt = define(
    'adopt',
    'make a plane of a cluster that runs elsewhere',
    () => import('../commands/adopt.ts'),
  )
    .argument('<name>')
    .option('-c, --adopted-context <context>', "an admin's context for the cluster")
    .option(
      '-a, --adopted-kubeconfig <file>',
      'the file that has it, if not the usual; its current context by default',
    )
    .option('-u, --url-override <url>', "the cluster's address as the host reaches it")
    .option('-x, --expiration-seconds <seconds>', 'the life of each token; a year by default')
    .option('--wait', `wait for Ready${asKflex ? '' : ' (the default)'}`)
    .option('--no-wait', 'do not wait for Ready');
  addHookOptions(adopt).addOption(timeout());
  define(
    'apply',
    'apply manifests to the host, and wait for the planes among them',
    () => import('../commands/apply.ts'),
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
  define('list', 'list the planes', () => import('../commands/list.ts'))
    .alias('ls')
    .addOption(output());
  define('describe', "show a plane's conditions, parts and flags", () => import('../commands/describe.ts'))
    .argument('<name>', NAME_HELP)
    .addOption(namespace())
    .addOption(output());
  define('logs', "print a component's log", () => import('../commands/logs.ts'))
    .argument('<name>', `${NAME_HELP}; planeyard-local for the local host`)
    .argument('[component]', 'the API server if left out')
    .option('-f, --follow', 'keep printing')
    .option('--tail <lines>', 'only the last lines')
    .addOption(namespace());
  define(
    'retry',
    "apply a plane's hooks again, and run their Jobs anew",
    () => import('../commands/retry.ts'),
  )
    .argument('<name>')
    .argument('[hooks...]', 'those that failed if left out')
    .addOption(timeout());
  define('delete', 'delete planes with their data and contexts', () => import('../commands/delete.ts'))
    .argument('<names...>', NAME_HELP)
    .option('--no-wait', 'do not wait until they are gone')
    .option('--ignore-not-found', 'a plane that does not exist is no error')
    .addOption(namespace())
    .addOption(timeout());
}
