import { inspectChosen, restoreChosen } from '../../use-cases/backups/restore-listed.ts';
import {
  type BackupSource,
  cancelRestore,
  undoRestore,
  type UndoOptions,
} from '../../use-cases/backups/restore.ts';
import type { Resource } from '../../use-cases/subject.ts';
import { requireConsent } from '../confirm.ts';
import type { Session } from '../session.ts';

type Flags = Partial<BackupSource> & { yes?: boolean; dryRun?: boolean; undo?: boolean; cancel?: boolean };

const stateOf = ({ spec, status }: Resource): string =>
  spec?.sleep ? 'stays asleep' : `ready at ${status?.url}`;

export async function run(session: Session, name: string, flags: Flags): Promise<void> {
  if (flags.cancel) {
    const { label, plane } = await cancelRestore(session, name, flags);
    return session.print(`${label} is not restored. It is as it was, and ${stateOf(plane)}.`);
  }
  const asking: UndoOptions = {
    onBegin: () => session.failOnInterrupt(),
    async confirm(question, { replacesData }) {
      if (flags.yes || (!replacesData && !process.stdin.isTTY)) return;
      await requireConsent(session, question, 'Nothing was restored.');
    },
  };
  if (flags.undo) {
    const {
      label,
      takenAt = 'its last restore',
      plane,
    } = await undoRestore(session, name, { ...flags, ...asking });
    return session.print(`${label} is back to what it had until ${takenAt}, and ${stateOf(plane)}.`);
  }
  const { from } = flags;
  if (from === undefined) throw new Error('Name a backup with --from, or give --undo or --cancel.');
  if (flags.dryRun) return session.print(await inspectChosen(session, name, { ...flags, from }));
  const { label, takenAt, plane } = await restoreChosen(session, name, { ...flags, ...asking, from });
  session.print(`${label} is restored to ${takenAt} and ${stateOf(plane)}.`);
}
