import { editorOf, homeOf, localControl, localHostId } from '../../use-cases/host.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, { purge = false }: { purge?: boolean }): Promise<void> {
  const { home } = session.settings;
  const { original } = homeOf(session);
  const { hadHost, forwards } = await localControl(session).stop({ purge, signal: session.signal });
  if (forwards > 0)
    session.note('The port forwards are stopped. "planeyard ctx NAME" starts a plane\'s again.');
  if (original !== undefined) {
    const done = purge ? 'Its planes and data are deleted' : 'Nothing of it runs';
    session.print(`${home} is a copy. ${done}, and the original, ${original}, is left as it is.`);
    return;
  }
  if (purge) await editorOf(session).removeContexts((owner) => owner.host === localHostId(session));
  if (!hadHost) session.print(`There is no local host in ${home}.`);
  else if (purge) session.print('The local host is stopped, and its planes, data and contexts are deleted.');
  else session.print('The local host is stopped. Its data is kept, and "planeyard up" starts it again.');
}
