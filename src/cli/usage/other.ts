import type { Command } from 'commander';
import { type Define, output, timeout } from './common.ts';

export function defineOther(program: Command, define: Define): void {
  program.commandsGroup('Other:');
  define('forward', 'forward a local port to a plane', () => import('../commands/forward.ts'), true).argument(
    '<id>',
  );
  define('doctor', 'check the set-up and say how to fix it', () => import('../commands/doctor.ts')).addOption(
    output(),
  );
  define('version', 'print the version', () => import('../commands/version.ts')).addOption(output());
  define(
    'versions',
    'list the versions that can run on this machine',
    () => import('../commands/versions.ts'),
  )
    .option('--offline', 'do not ask conda-forge')
    .addOption(output())
    .addOption(timeout());
  define(
    'completion',
    'print a script that completes commands and plane names',
    async () => (await import('../commands/completion.ts')).completion,
  ).addArgument(program.createArgument('<shell>').choices(['bash', 'zsh', 'fish']));
  define(
    '__complete [words...]',
    'list what may follow',
    async () => (await import('../commands/completion.ts')).complete,
    true,
  );
}
