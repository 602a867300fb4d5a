import { type Command, Option } from 'commander';
import { collect, type Define, NAME_HELP, namespace, output, timeout } from './common.ts';

const backend = (): Option =>
  new Option('-b, --backend <backend>', "for a new plane; the same as the original's by default").choices([
    'dedicated',
    'shared',
  ]);

const within = (): Option =>
  new Option(
    '--in <place>',
    "a folder or s3://BUCKET/PREFIX to look in; the plane's backup location if left out",
  );

const OF_A_BACKUP = ['from', 'in', 'identity', 'dryRun', 'backend', 's3Endpoint', 's3Region'];

function withS3(command: Command): Command {
  return command
    .option('--s3-endpoint <url>', "a server other than Amazon's; AWS_ENDPOINT_URL if left out")
    .option('--s3-region <region>', 'AWS_REGION if left out')
    .addOption(namespace())
    .addOption(timeout());
}

export function defineBackups(define: Define): void {
  withS3(
    define('backup', "save a plane's objects, keys and spec", () => import('../commands/backup.ts'))
      .argument('<name>', NAME_HELP)
      .option(
        '--to <place>',
        'a file, a folder or s3://BUCKET/KEY; if left out, the operator writes where spec.backup says',
      )
      .option('--recipient <key>', 'encrypt for this age public key; may be repeated', collect)
      .addOption(output()),
  );
  withS3(
    define(
      'backups',
      "list a plane's backups, also of one that was deleted",
      () => import('../commands/backups.ts'),
    )
      .argument('<name>', NAME_HELP)
      .addOption(within())
      .addOption(output()),
  );
  withS3(
    define(
      'discard-backup <place> <id>',
      'remove what a killed backup has written',
      async () => (await import('../../use-cases/backups/janitor.ts')).discardBackup,
      true,
    ),
  );
  withS3(
    define(
      'restore',
      "replace a plane's data with a backup, or create the plane from it",
      () => import('../commands/restore.ts'),
    )
      .argument('<name>', NAME_HELP)
      .option('--from <place>', 'latest, a name that `backups` lists, a file or s3://BUCKET/KEY')
      .addOption(within())
      .addOption(
        new Option('--undo', 'bring back the data that the last restore replaced').conflicts(OF_A_BACKUP),
      )
      .addOption(
        new Option('--cancel', 'cancel a restore that has failed or waits for its data').conflicts([
          ...OF_A_BACKUP,
          'undo',
        ]),
      )
      .option('--identity <file>', 'the age key file for an encrypted backup')
      .option('-y, --yes', 'do not ask')
      .option('--dry-run', 'only verify the backup, and show what it would run')
      .addOption(backend()),
  );
  define(
    'reset',
    'empty a broken datastore/NAME, so that its planes can be restored',
    () => import('../commands/reset.ts'),
  )
    .argument('<name>', 'datastore/NAME')
    .option('-y, --yes', 'do not ask')
    .addOption(timeout());
  define(
    'clone',
    "create a plane with another's objects, under a new CA and identity",
    () => import('../commands/clone.ts'),
  )
    .argument('<original>', NAME_HELP)
    .argument('<name>', "the clone's name")
    .option('--no-switch', 'add its context, and leave the current one selected')
    .addOption(backend())
    .addOption(namespace())
    .addOption(timeout());
}
