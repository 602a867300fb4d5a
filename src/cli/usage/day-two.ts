import { type Command, Option } from 'commander';
import { defineBackups } from './backups.ts';
import { collect, type Define, type Load, NAME_HELP, namespace, output, timeout } from './common.ts';

export function defineDayTwo(program: Command, define: Define): void {
  const operation = (name: string, description: string, load: Load): Command =>
    define(name, description, load)
      .argument('<name>', NAME_HELP)
      .option('--no-wait', 'do not wait until it is done')
      .addOption(namespace())
      .addOption(timeout());

  program.commandsGroup('Managing a plane:');
  define(
    'kubeconfig',
    "print a plane's admin kubeconfig, or a short-lived one for a user",
    () => import('../commands/kubeconfig.ts'),
  )
    .argument('<name>', NAME_HELP)
    .option('--user <name>', 'issue a certificate for this user, with only the rights that RBAC gives it')
    .option('--group <name>', "one of the user's groups; may be repeated", collect)
    .option('--ttl <duration>', "how long the user's certificate lasts; 1h if left out")
    .addOption(namespace())
    .addOption(timeout());
  operation(
    'rotate',
    "reissue a plane's certificates now",
    async () => (await import('../commands/operations.ts')).runRotate,
  )
    .option('--ca', 'replace its CAs too, in stages')
    .option('--overlap <duration>', 'how long each stage that trusts both CAs lasts');
  operation(
    'upgrade',
    'back a plane up and move it to a later Kubernetes',
    async () => (await import('../commands/operations.ts')).runUpgrade,
  ).requiredOption('--version <version>', 'the Kubernetes version, such as 1.34.3 or 1.34');
  operation(
    'restart',
    'restart one component of a plane, or all',
    async () => (await import('../commands/operations.ts')).runRestart,
  ).argument('[component]', 'all if left out');
  operation(
    'resize',
    "raise etcd's quota or volume size, or change the number of simulated nodes",
    () => import('../commands/resize.ts'),
  )
    .option('--quota <size>', 'the most that etcd may store, such as 4Gi')
    .option('--storage <size>', "the size of each member's volume, such as 16Gi")
    .addOption(
      new Option(
        '--nodes <count>',
        'the number of simulated nodes; removed ones are drained first',
      ).conflicts(['quota', 'storage']),
    );
  defineBackups(define);
  operation(
    'move',
    "move a plane's data to another store, while it serves",
    async () => (await import('../commands/operations.ts')).runMove,
  ).requiredOption(
    '--to <store>',
    'dedicated for an etcd of its own, datastore/NAME, or shared for datastore/default',
  );
  operation(
    'sleep',
    "stop a plane's components, and keep its data, address and credentials",
    async () => (await import('../commands/operations.ts')).runSleep,
  );
  operation(
    'wake',
    'start a sleeping or idle plane again',
    async () => (await import('../commands/operations.ts')).runWake,
  );
  define(
    'migrate',
    'move a plane that KubeFlex made to etcd, or list what would be taken over',
    () => import('../commands/migrate.ts'),
  )
    .argument('[name]', NAME_HELP)
    .option('--dry-run', 'list what would be adopted, restarted or left; the other operators may still run')
    .option('--undo', 'go back to the database, as the migration left it')
    .option('-y, --yes', 'do not ask')
    .option('--no-wait', 'do not wait until it is done')
    .addOption(output())
    .addOption(namespace())
    .addOption(timeout());
}
