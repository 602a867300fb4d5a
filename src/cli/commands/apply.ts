import { type Applied, apply, type ApplyOptions, dryRunApply } from '../../use-cases/apply.ts';
import { readManifests } from '../../use-cases/manifests/read-manifests.ts';
import { Subject } from '../../use-cases/subject.ts';
import { table } from '../output.ts';
import type { Session } from '../session.ts';

interface ApplyFlags extends ApplyOptions {
  filename: string[];
  recursive?: boolean;
  dryRun?: boolean;
}

export async function run(session: Session, flags: ApplyFlags): Promise<void> {
  const read = await readManifests(flags.filename, { stdin: process.stdin, recursive: flags.recursive });
  if (flags.dryRun) {
    const lines = (await dryRunApply(session, read, flags)).flatMap(
      ({ label, outcome, effects, rendered }) => [
        `${label} ${outcome} (dry run)`,
        ...(effects.length > 0 ? [table(effects, '  ')] : []),
        ...rendered,
      ],
    );
    return session.print(lines.join('\n'));
  }
  const onApplied = ({ label, outcome }: Applied): void => session.print(`${label} ${outcome}`);
  for (const resource of await apply(session, read, { ...flags, onApplied }))
    session.print(`${Subject.of(resource)?.label} is ${resource.spec?.sleep ? 'asleep' : 'ready'}.`);
}
