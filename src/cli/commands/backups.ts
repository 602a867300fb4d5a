import { backupsOf, type ListedBackup, type ListOptions } from '../../use-cases/backups/list.ts';
import { sizeOf } from '../../use-cases/backups/options.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

function notesOn({ latest, encrypted, earlierPlane, problem }: ListedBackup): string {
  const notes = [
    latest && 'latest',
    encrypted && 'encrypted',
    earlierPlane && 'of an earlier plane',
    problem,
  ];
  return notes.filter(Boolean).join(', ');
}

export async function run(session: Session, name: string, flags: ListOptions & OutputOptions): Promise<void> {
  const { label, location, backups, outdated } = await backupsOf(session, name, flags);
  if (outdated) session.note(`warning: ${outdated}`);
  if (flags.output) return session.print(asData(backups, flags.output));
  if (backups.length === 0) return session.note(`There is no backup of ${label} in ${location}.`);
  session.note(`In ${location}:`);
  const rows = backups.map((backup) => [
    backup.name,
    backup.time?.replace(/\.\d+/, '') ?? 'unknown',
    sizeOf(backup.bytes),
    backup.version ?? 'unknown',
    backup.reason,
    notesOn(backup),
  ]);
  session.print(table([['NAME', 'TIME', 'SIZE', 'VERSION', 'REASON', 'NOTES'], ...rows]));
}
