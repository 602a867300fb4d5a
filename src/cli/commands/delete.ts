import { type DeleteOptions, deleteResources } from '../../use-cases/delete.ts';
import type { Session } from '../session.ts';

export function run(session: Session, names: string[], options: DeleteOptions): Promise<void> {
  const onDeleted = (label: string): void =>
    session.print(`${label} ${options.wait ? 'is deleted' : 'is being deleted'}.`);
  return deleteResources(session, names, { ...options, onDeleted });
}
