import { retryHooks } from '../../use-cases/hooks.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, name: string, hooks: string[]): Promise<void> {
  session.print(`${name} has applied ${(await retryHooks(session, name, hooks)).join(', ')} again.`);
}
