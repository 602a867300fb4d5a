import { CONTROL_PLANE_KIND, MEMBERSHIP_KIND } from '../apis/catalog.ts';
import type { ControlPlane } from '../apis/control-plane/control-plane-schema.ts';
import { isOwnedBy } from '../apis/control-plane/names.ts';
import { FLEET_LABEL } from '../apis/membership/names.ts';
import { refOf } from '../kube/objects.ts';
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
  const named = names.map((name) => Subject.parse(name, options));
  const host = await openExistingHost(call);
  const owned = host ? (await Promise.all(named.map((subject) => fleetOf(call, host, subject)))).flat() : [];
  const subjects = [...named, ...owned.filter(({ key }) => !named.some((it) => it.key === key))];
  if (host) await moveToHost(call, host);
  const remove = async (subject: Subject): Promise<void> => {
    const existed = host && (await deleteOne(call, host, subject, options.wait));
    if (existed) options.onDeleted?.(subject.label);
    // The host's garbage collector may have come first.
    else if (!named.includes(subject)) return;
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

/** What `create --members` has made for this hub. It would go anyway, and leave its contexts. */
async function fleetOf({ signal }: Call, { client }: Host, { kind, ref }: Subject): Promise<Subject[]> {
  const hub = kind === CONTROL_PLANE_KIND ? await client.get<ControlPlane>(ref, { signal }) : undefined;
  if (!hub || hub.spec.type === 'k8s' || !(await client.discovery.serves(MEMBERSHIP_KIND, { signal })))
    return [];
  const selection = { labelSelector: `${FLEET_LABEL}=${ref.name}`, signal };
  const found = await Promise.all(
    [CONTROL_PLANE_KIND, MEMBERSHIP_KIND].map((it) => client.list(it, selection)),
  );
  const owned = found.flat().filter((it) => isOwnedBy(hub, it));
  if (hub.spec.dataRetention !== 'Retain') return owned.flatMap((it) => Subject.of(it) ?? []);
  // A hub that is to come back with its data finds its members as they were.
  for (const it of owned) {
    const { ownerReferences = [] } = it.metadata;
    const others = ownerReferences.filter(({ uid }) => uid !== hub.metadata.uid);
    await client.patch(refOf(it), { metadata: { ownerReferences: others } }, { signal });
  }
  return [];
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
