import type { Command } from 'commander';
import { type Define, NAME_HELP, namespace, timeout } from './common.ts';

export function defineDayTwo(program: Command, define: Define): void {
  program.commandsGroup('Looking after a plane:');
  define(
    'kubeconfig',
    "print a plane's admin kubeconfig",
    async () => (await import('../commands/kubeconfig.ts')).kubeconfig,
  )
    .argument('<name>', NAME_HELP)
    .addOption(namespace())
    .addOption(timeout());
}
