import { keyOf } from '../../kube/objects.ts';
import { migrate, type MigrateOptions, previewTakeovers } from '../../use-cases/migrate.ts';
import { confirms } from '../confirm.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

interface Options extends MigrateOptions, OutputOptions {
  dryRun?: boolean;
  yes?: boolean;
}

export async function run(session: Session, name: string | undefined, options: Options): Promise<void> {
  if (options.dryRun) return preview(session, name, options);
  if (name === undefined)
    throw new Error('Name the plane to migrate, or add --dry-run to see what there is.');
  if (options.output) throw new Error('--output is for --dry-run.');
  const confirm = async (label: string): Promise<void> => {
    const question = `${label} goes back to its database, without anything that was written since the migration. Go on?`;
    if (!options.yes && !(await confirms(session, question)))
      throw new Error('Nothing was changed. Add --yes to go back without being asked.');
  };
  const { label, record } = await migrate(session, name, { ...options, confirm });
  if (!record) return session.print(`${label} is moving to ${options.undo ? 'its database' : 'etcd'}.`);
  if (options.undo)
    return session.print(
      `${label} is on its database. Restart the programs that watch it, as its resource versions went back.`,
    );
  const downtime = record.downtimeSeconds ? `, after ${record.downtimeSeconds} s without service` : '';
  session.print(
    `${label} is on etcd with its ${record.objects} objects${downtime}. Its database is left as it was.`,
  );
}

async function preview(session: Session, name: string | undefined, options: Options): Promise<void> {
  if (options.undo) throw new Error('--undo has no dry run.');
  const found = await previewTakeovers(session, name, options);
  if (options.output) return session.print(asData(found, options.output));
  const rows = found.resources.flatMap((resource) =>
    resource.steps.map(({ object, action, reason = '' }) => [
      `${resource.kind} ${keyOf(resource)}`,
      action,
      object,
      reason,
    ]),
  );
  if (rows.length === 0) return session.print(`There is nothing to take over in ${found.host}.`);
  session.print(table([['RESOURCE', 'ACTION', 'OBJECT', 'REASON'], ...rows]));
}
