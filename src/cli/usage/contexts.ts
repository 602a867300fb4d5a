import type { Command } from 'commander';
import { type Define, type DefineIn, NAME_HELP, namespace, output, timeout } from './common.ts';

export function defineContexts(program: Command, define: Define, defineIn: DefineIn): void {
  program.commandsGroup('The kubeconfig:');
  const ctx = define('ctx', "select a plane's context, or the host's", () => import('../commands/ctx.ts'))
    .argument('[name]', `${NAME_HELP}, or any context; the host if left out`)
    .option('-o, --overwrite-existing-context', 'replace entries of these names, whoever made them')
    .option('-c, --set-current-for-hosting', 'first record the current context as the hosting one')
    .addOption(namespace())
    .addOption(timeout());
  const inCtx = defineIn(ctx);
  inCtx(
    'get',
    'print the current context',
    async () => (await import('../commands/contexts.ts')).printCurrent,
  );
  inCtx(
    'list',
    'list the contexts',
    async () => (await import('../commands/contexts.ts')).listContexts,
  ).addOption(output());
  inCtx(
    'rename',
    'rename a context, with its cluster and user',
    async () => (await import('../commands/contexts.ts')).renameContext,
  )
    .argument('<context>')
    .argument('<new-name>')
    .option('-S, --switch', 'select it too');
  inCtx(
    'delete',
    'delete a context, with its cluster and user; the plane stays',
    async () => (await import('../commands/contexts.ts')).deleteContext,
  )
    .argument('<context>')
    .option('-f, --force', "do not ask about a context that is not a plane's");

  const inConfig = defineIn(program.command('config').description('set or check the hosting context'));
  inConfig(
    'set-hosting',
    'record the hosting context',
    async () => (await import('../commands/config.ts')).setHosting,
  ).argument('<context>');
  inConfig(
    'diagnose',
    'check the recorded hosting context',
    async () => (await import('../commands/config.ts')).diagnose,
  ).addOption(output());
}
