import type { Command } from 'commander';
import { addStartOptions, type Define, type DefineIn, output, planeType, timeout } from './common.ts';

export function definePools(program: Command, _define: Define, defineIn: DefineIn): void {
  const define = defineIn(program.command('pool').description('keep planes ready, to be claimed at once'));
  const create = define(
    'create',
    'create a pool, and wait until it is full',
    async () => (await import('../commands/pool.ts')).runCreate,
  )
    .argument('<name>')
    .option('--size <count>', 'how many planes to keep ready', '1')
    .addOption(planeType().default('k8s'))
    .option('-b, --backend <backend>', 'dedicated, the default, or shared');
  addStartOptions(create).option('--no-wait', 'do not wait until it is full').addOption(timeout());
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
    .option('--ignore-not-found', 'succeed if a pool does not exist')
    .addOption(timeout());
}
