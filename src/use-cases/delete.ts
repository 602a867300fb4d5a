import type { Call } from './call.ts';
import { stopForwarder } from './forwarder.ts';
import { editorOf, type Host, openExistingHost } from './host.ts';
import { moveToHost } from './kflex.ts';
import { ownerFor, takeOverContexts } from './plane-context.ts';
import { type NamespaceOptions, type Resource, Subject } from './subject.ts';
import { allOf, waitUntilGone } from './wait.ts';

export interface DeleteOptions extends NamespaceOptions {
  wait?: boolean;
  ignoreNotFound?: boolean;
  /** For each that existed, also when another fails. */
  onDeleted?: (label: string) => void;
}

export async function deleteResources(call: Call, names: string[], options: DeleteOptions): Promise<void> {
  const subjects = names.map((name) => Subject.parse(name, options));
  const host = await openExistingHost(call);
  if (host) await moveToHost(call, host);
  const remove = async (subject: Subject): Promise<void> => {
    const existed = host && (await deleteOne(call, host, subject, options.wait));
    if (existed) options.onDeleted?.(subject.label);
    else if (options.ignoreNotFound) call.note((await subject.notFound(call, host)).message);
    else throw await subject.notFound(call, host);
  };
  const planes = subjects.filter(({ kind }) => kind.plane).map(remove);
  // A store stays for as long as it has tenants.
  const others = subjects
    .filter(({ kind }) => !kind.plane)
    .map((subject) => Promise.allSettled(planes).then(() => remove(subject)));
  await allOf([...planes, ...others]);
}

async function deleteOne(call: Call, host: Host, subject: Subject, wait = false): Promise<boolean> {
  const { signal } = call;
  const resource = await host.client.get<Resource>(subject.ref, { signal });
  const uid = resource?.metadata.uid;
  await takeOverContexts(call, host, subject, resource);
  if (uid && (await host.client.delete(subject.ref, { uid, signal })))
    await followDeletion(call, host, subject, uid, wait);
  // Also the context of a plane that was deleted with kubectl.
  await editorOf(call).removeContexts(
    (owner) => owner.host === host.id && owner.plane === subject.key,
    host.context,
  );
  await stopForwarder(call, ownerFor(host, subject));
  return uid !== undefined;
}

async function followDeletion(
  call: Call,
  host: Host,
  subject: Subject,
  uid: string,
  wait: boolean,
): Promise<void> {
  // It brings the schemas with it, and the local host always has its operator.
  const operator = host.local ? undefined : await import('./unattended.ts');
  if (!wait) {
    const why = await operator?.whyUnattended(call, host, subject.kind).catch(() => undefined);
    if (why) call.note(`warning: ${subject.label} stays until an operator serves it. ${why.message}`);
    return;
  }
  const done = new AbortController();
  const gone = waitUntilGone(call, host, subject, uid).finally(() => done.abort());
  await Promise.all([gone, operator?.failIfUnattended(call, host, subject, done.signal)]);
}
