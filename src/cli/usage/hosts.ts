import { type Command, Option } from 'commander';
import { version } from '../../../package.json';
import {
  flagOf,
  OPERATOR_SETTINGS,
  type Setting,
  SHARED_SETTINGS,
  variableOf,
} from '../../operator/setting-list.ts';
import { collect, type Define, output, timeout } from './common.ts';

const controllers = (): Option =>
  new Option(
    '--controllers <groups>',
    'the API groups to serve, joined by commas, or all; default is all but azure',
  );

function addSettings(command: Command, settings: Record<string, Setting>): Command {
  for (const [name, { value, help }] of Object.entries(settings))
    command.option(`${flagOf(name)} ${value}`, `${help} ($${variableOf(name)})`);
  return command;
}

export function defineHosts(program: Command, define: Define): void {
  program.commandsGroup('The local host:');
  define('up', 'start the local host and its planes', () => import('../commands/up.ts'))
    .addOption(controllers())
    .option('--take-over', 'use this copy of PLANEYARD_HOME in place of the stopped original')
    .option('--restore-state', "put back the host's lost state and root keys from their spare copy")
    .addOption(timeout());
  define(
    'down',
    'stop the local host and its planes, keeping their data',
    () => import('../commands/down.ts'),
  )
    .option('--purge', 'also delete all their data and contexts')
    .addOption(timeout());
  define('local-host', 'run the local host', () => import('../commands/local-host.ts'), true).addOption(
    controllers(),
  );

  program.commandsGroup('A hosting cluster:');
  const init = define(
    'init',
    'install or upgrade the operator in the current cluster, and make that the host',
    () => import('../commands/init.ts'),
  )
    .option('--image <reference>', `the operator's image; planeyard:${version} by default`)
    .option('--replicas <count>', 'of the operator, with one leader; 1 by default')
    .option('--webhook-port <port>', "where the API server calls the operator's pods; 10250 in a new install")
    .option('--backup-claim <name>', "a PersistentVolumeClaim in the operator's namespace, for backups")
    .option('--image-pull-secret <name>', "for the operator's image; may be repeated", collect)
    .option('--no-pull-check', "skip the check that a node can pull the planes' images");
  addSettings(init, SHARED_SETTINGS).addOption(timeout());
  define(
    'uninstall',
    'remove the operator from a cluster that has no planes left',
    () => import('../commands/uninstall.ts'),
  )
    .option(
      '--namespace <name>',
      'where an operator in the foreground kept its lease, if not planeyard-system',
    )
    .addOption(timeout());
  const operator = define(
    'operator',
    'run the operator in the foreground, with planes as pods',
    () => import('../commands/operator.ts'),
  );
  addSettings(operator, OPERATOR_SETTINGS);
  define(
    'images',
    "print the default images, or all that a manifest's planes need",
    () => import('../commands/images.ts'),
  )
    .option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated', collect)
    .option('-R, --recursive', "read a folder's subfolders too")
    .option('--registry <host>', 'print them as they are named on this mirror ($PLANEYARD_REGISTRY)')
    .addOption(output());
}
