import { clone, type CloneOptions } from '../../use-cases/backups/clone.ts';
import type { Session } from '../session.ts';

export async function run(
  session: Session,
  from: string,
  name: string,
  options: CloneOptions & { switch: boolean },
): Promise<void> {
  const { label, original, plane } = await clone(session, from, name, { ...options, select: options.switch });
  session.print(
    `${label} is a clone of ${original}, ready at ${plane.status?.url}, and its context is ${options.switch ? 'selected' : 'added'}.`,
  );
}
