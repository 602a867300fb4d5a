import { type Command, Option } from 'commander';
import {
  addStartOptions,
  collect,
  type Define,
  NAME_HELP,
  namespace,
  output,
  planeType,
  timeout,
} from './common.ts';

function addHookOptions(command: Command): Command {
  return command
    .option('-p, --postcreate-hook <hook>', 'a PostCreateHook to apply; may be repeated', collect)
    .option('-e, --set <key=value>', "a variable for the hooks' templates; may be repeated", collect)
    .option(
      '--wait-for-hooks',
      "Ready waits until the hooks' Jobs have finished and their workloads are ready",
    );
}

function addPlaneOptions(command: Command, asKflex: boolean): Command {
  command
    .addOption(planeType(' or host; k8s by default'))
    .option('-b, --backend <backend>', `dedicated or shared; ${asKflex ? 'shared' : 'dedicated'} by default`)
    .addOption(new Option('--backend-type <backend>').conflicts('backend').hideHelp());
  addStartOptions(command)
    .option(
      '--from-pool <pool>',
      'take a ready plane from this pool, or start one with its settings if it is empty',
    )
    .option(
      '--members <count>',
      'for a hub: also create and join this many members; --nodes then applies to each member',
    )
    .option('--ttl <duration>', 'delete the plane after this long')
    .option(
      '--sleep-after <duration>',
      'stop the plane after this long with no request; the next one wakes it',
    );
  return addHookOptions(command).option('-q, --quiet', 'print only warnings and errors');
}

export function definePlanes(program: Command, define: Define): void {
  const asKflex = program.name() === 'kflex';
  program.commandsGroup('Planes:');
  const create = define(
    'create',
    'create a control plane, wait for it, and select its context',
    () => import('../commands/create.ts'),
  ).argument('<name>');
  addPlaneOptions(create, asKflex)
    .option('--timings', 'show how long each part of the start took')
    .option('--if-missing', 'reuse an existing plane of this name, if it matches the flags')
    .option('--no-switch', 'add its context, and leave the current one selected')
    .addOption(output())
    .addOption(timeout());
  const exec = define(
    'exec',
    'run a command against a new plane, and delete that afterwards',
    () => import('../commands/exec.ts'),
  )
    .usage('[options] -- <command...>')
    .argument('<command...>', "it gets the plane's kubeconfig in $KUBECONFIG");
  addPlaneOptions(exec, asKflex)
    .option(
      '-f, --filename <path>',
      'manifests to install first: a file or a folder; may be repeated',
      collect,
    )
    .addOption(timeout('give up on the plane after this long; 0 waits for ever'));
  const adopt = define(
    'adopt',
    'register an existing cluster as a plane',
    () => import('../commands/adopt.ts'),
  )
    .argument('<name>')
    .option('-c, --adopted-context <context>', "an admin's context for the cluster")
    .option(
      '-a, --adopted-kubeconfig <file>',
      'the kubeconfig file with that context; without -c, its current context is used',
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
    .addOption(
      new Option('--contexts', "add the planes' contexts to your kubeconfig").conflicts(['wait', 'dryRun']),
    )
    .option('--dry-run', 'check the manifests and show what they would create or change')
    .addOption(namespace())
    .addOption(timeout());
  define('console', 'show the planes in a browser', () => import('../commands/console.ts'))
    .option('--port <number>', 'the loopback port to listen on; a free one by default')
    .option('--no-open', 'only print the address');
  define('list', 'list the planes', () => import('../commands/list.ts'))
    .alias('ls')
    .addOption(output());
  define(
    'describe',
    "show a plane's state, problems, conditions and Events",
    () => import('../commands/describe.ts'),
  )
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
    .option('--ignore-not-found', 'succeed if a plane does not exist')
    .addOption(namespace())
    .addOption(timeout());
}
