import { inspectChosen, restoreChosen } from '../../use-cases/backups/restore-listed.ts';
import type { BackupSource } from '../../use-cases/backups/restore.ts';
import { confirms } from '../confirm.ts';
import type { Session } from '../session.ts';

export async function run(
  session: Session,
  name: string,
  flags: BackupSource & { yes?: boolean; dryRun?: boolean },
): Promise<void> {
  if (flags.dryRun) return session.print(await inspectChosen(session, name, flags));
  const { label, takenAt, plane } = await restoreChosen(session, name, {
    ...flags,
    onBegin: () => session.failOnInterrupt(),
    async confirm(question, { replacesData }) {
      if (flags.yes || (!replacesData && !process.stdin.isTTY)) return;
      if (!process.stdin.isTTY) throw new Error(`${question} There is no terminal to ask on, so add --yes.`);
      if (!(await confirms(session, question))) throw new Error('Nothing was restored.');
    },
  });
  session.print(`${label} is restored to ${takenAt} and ready at ${plane.status?.url}.`);
}
