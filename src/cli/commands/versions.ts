import { listVersions } from '../../use-cases/versions.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, options: OutputOptions & { offline?: boolean }): Promise<void> {
  const rows = await listVersions(session, options);
  if (options.output) return session.print(asData(rows, options.output));
  const cells = rows.map((row) => [
    row.name,
    row.version + (row.default ? ' (default)' : ''),
    row.state,
    row.source ?? '',
  ]);
  session.print(table([['NAME', 'VERSION', 'STATE', 'SOURCE'], ...cells]));
  for (const { name, version, reason, fix } of rows.filter((row) => row.default && row.reason))
    session.note(`${name} ${version} is unavailable: ${reason}. ${fix}`);
}
