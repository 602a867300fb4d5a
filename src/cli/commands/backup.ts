import { backup, type BackupOptions } from '../../use-cases/backups/backup.ts';
import { sizeOf } from '../../use-cases/backups/options.ts';
import { asData, type OutputOptions } from '../output.ts';
import type { Session } from '../session.ts';

export async function run(
  session: Session,
  name: string,
  flags: BackupOptions & OutputOptions,
): Promise<void> {
  const onBegin = (): void => session.failOnInterrupt();
  const { label, location, revision, keys, bytes } = await backup(session, name, { ...flags, onBegin });
  if (flags.output) return session.print(asData({ location, revision, keys, bytes }, flags.output));
  session.print(
    `${label} is backed up to ${location}: ${keys} keys at revision ${revision}, ${sizeOf(bytes)}.`,
  );
}
