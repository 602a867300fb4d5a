import type { Command } from 'commander';
import { collect, type Define, NAME_HELP, namespace, output, timeout } from './common.ts';

export function definePlanes(program: Command, define: Define): void {
  program.commandsGroup('Planes:');
  define(
    'create',
    'create a control plane, wait for it, and select its context',
    async () => (await import('../commands/create.ts')).create,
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
    async () => (await import('../commands/apply.ts')).apply,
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
  define('list', 'list the planes', async () => (await import('../commands/list.ts')).list)
    .alias('ls')
    .addOption(output());
  define(
    'describe',
    "show a plane's conditions and parts",
    async () => (await import('../commands/describe.ts')).describe,
  )
    .argument('<name>', NAME_HELP)
    .addOption(namespace())
    .addOption(output());
  define('logs', "print a component's log", async () => (await import('../commands/logs.ts')).logs)
    .argument('<name>', `${NAME_HELP}; planeyard-local for the local host`)
    .argument('[component]', 'the API server if left out')
    .option('-f, --follow', 'keep printing')
    .option('--tail <lines>', 'only the last lines')
    .addOption(namespace());
  define(
    'retry',
    "apply a plane's hooks again, and run their Jobs anew",
    async () => (await import('../commands/retry.ts')).retry,
  )
    .argument('<name>')
    .argument('[hooks...]', 'those that failed if left out')
    .addOption(timeout());
  define(
    'delete',
    'delete planes with their data and contexts',
    async () => (await import('../commands/delete.ts')).deletePlanes,
  )
    .argument('<names...>', NAME_HELP)
    .option('--no-wait', 'do not wait until they are gone')
    .option('--ignore-not-found', 'a plane that does not exist is no error')
    .addOption(namespace())
    .addOption(timeout());

  define(
    'ctx',
    "select a plane's context, or the host's",
    async () => (await import('../commands/ctx.ts')).ctx,
  )
    .argument(
      '[name]',
      `${NAME_HELP}; the host if left out; "list" lists the contexts and "get" prints the current one`,
    )
    .addOption(namespace())
    .addOption(output())
    .addOption(timeout());
}
