import { editorOf, localControl, localHostId } from '../../use-cases/host.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, { purge = false }: { purge?: boolean }): Promise<void> {
  const existed = await localControl(session).stop({ purge, signal: session.signal });
  if (purge) await editorOf(session).removeContexts((owner) => owner.host === localHostId(session));
  if (!existed) session.print(`There is no local host in ${session.settings.home}.`);
  else if (purge) session.print('The local host is stopped, and its planes, data and contexts are deleted.');
  else session.print('The local host is stopped. Its data is kept, and "planeyard up" starts it again.');
}
