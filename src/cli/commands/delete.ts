import { stopForwarder } from '../forwarder.ts';
import { editorOf, type Host, openExistingHost } from '../host/host.ts';
import { moveToHost } from '../kflex.ts';
import { ownerFor, takeOverContexts } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { type NamespaceOptions, type Resource, Subject } from '../subject.ts';
import { allOf, waitUntilGone } from '../wait.ts';

interface DeleteOptions extends NamespaceOptions {
  wait: boolean;
  ignoreNotFound?: boolean;
}

export async function deletePlanes(session: Session, names: string[], options: DeleteOptions): Promise<void> {
  const subjects = names.map((name) => Subject.parse(name, options));
  const host = await openExistingHost(session);
  if (host) await moveToHost(session, host);
  const remove = async (subject: Subject): Promise<void> => {
    const existed = host && (await deleteOne(session, host, subject, options.wait));
    if (existed) session.print(`${subject.label} ${options.wait ? 'is deleted' : 'is being deleted'}.`);
    else if (!options.ignoreNotFound) throw subject.notFound();
  };
  const planes = subjects.filter(({ kind }) => kind.plane).map(remove);
  // A store stays for as long as it has tenants.
  const others = subjects
    .filter(({ kind }) => !kind.plane)
    .map((subject) => Promise.allSettled(planes).then(() => remove(subject)));
  await allOf([...planes, ...others]);
}

async function deleteOne(session: Session, host: Host, subject: Subject, wait: boolean): Promise<boolean> {
  const { signal } = session;
  const resource = await host.client.get<Resource>(subject.ref, { signal });
  const uid = resource?.metadata.uid;
  await takeOverContexts(session, host, subject, resource);
  if (uid) await host.client.delete(subject.ref, { uid, signal });
  if (uid && wait) await waitUntilGone(session, host, subject, uid);
  // Also the context of a plane that was deleted with kubectl.
  await editorOf(session).removeContexts(
    (owner) => owner.host === host.id && owner.plane === subject.key,
    host.context,
  );
  await stopForwarder(session, ownerFor(host, subject));
  return uid !== undefined;
}
