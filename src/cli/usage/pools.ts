import type { Command } from 'commander';
import { type Define, type DefineIn, output, planeType, timeout } from './common.ts';

export function definePools(program: Command, _define: Define, defineIn: DefineIn): void {
  const define = defineIn(program.command('pool').description('keep planes ready, to be claimed at once'));
  define(
    'create',
    'create a pool, and wait until it is full',
    async () => (await import('../commands/pool.ts')).runCreate,
  )
    .argument('<name>')
    .option('--size <count>', 'how many planes to keep ready', '1')
    .addOption(planeType().default('k8s'))
    .option('-b, --backend <backend>', 'dedicated, the default, or shared')
    .option('--version <version>', 'the Kubernetes version, such as 1.34.3 or 1.33')
    .option('--workloads', 'run the scheduler and the workload controllers')
    .option('--no-wait', 'do not wait until it is full')
    .addOption(timeout());
  define('list', 'list the pools', async () => (await import('../commands/pool.ts')).runList)
    .alias('ls')
    .addOption(output());
  define(
    'delete',
    'delete pools with their unclaimed planes',
    async () => (await import('../commands/pool.ts')).runDelete,
  )
    .argument('<names...>')
    .option('--no-wait', 'do not wait until they are gone')
    .option('--ignore-not-found', 'a pool that does not exist is no error')
    .addOption(timeout());
}
