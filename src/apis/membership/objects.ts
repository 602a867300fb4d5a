import { Waiting } from '../../engine/errors.ts';
import { covers } from '../../engine/targets/drift.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import {
  describeRef,
  type KubeObject,
  type Manifest,
  type ObjectMeta,
  type ObjectRef,
  refOf,
} from '../../kube/objects.ts';
import { type Secret, textOfSecret } from '../../kube/secrets.ts';
import type { Side } from './link.ts';

// These objects have upstream's names and are in no inventory, so that upstream's tools and planeyard can undo each other's work.

export const namespaceRef = (name: string): ObjectRef => ({ apiVersion: 'v1', kind: 'Namespace', name });

/** The UID of `kube-system`, which tells clusters apart. */
export async function uidOf(client: KubeClient, timeoutMs?: number): Promise<string> {
  return (await client.get(namespaceRef('kube-system'), { timeoutMs }))?.metadata.uid ?? '';
}

export async function followed<T extends KubeObject>(side: Side, ref: ObjectRef): Promise<T | undefined> {
  side.follow?.(ref);
  return side.client.get<T>(ref);
}

/** Writes it only if it is not so. */
export async function keep<T extends KubeObject = Manifest>({ client }: Side, object: Manifest): Promise<T> {
  const stored = await client.get<T>(refOf(object));
  if (stored?.metadata.deletionTimestamp)
    throw new Waiting('Terminating', `waits for ${describeRef(refOf(object))} to go`);
  return stored && covers(stored, object) ? stored : client.apply<T>(object, { force: true });
}

/** Deletes it unless that is under way. Returns whether it is still there. */
export async function remove({ client }: Side, ref: ObjectRef): Promise<boolean> {
  const stored = await client.get(ref);
  return Boolean(
    stored && (stored.metadata.deletionTimestamp ?? (await client.delete(ref, { uid: stored.metadata.uid }))),
  );
}

export function removeAll(side: Side, objects: Manifest[]): Promise<unknown> {
  return Promise.all(objects.map((object) => remove(side, refOf(object))));
}

export async function dropFinalizers({ client }: Side, object: KubeObject): Promise<void> {
  if (!object.metadata.finalizers?.length) return;
  await client.patch(refOf(object), { metadata: { finalizers: null } }).catch((error: unknown) => {
    if (!isApiError(error, 404)) throw error;
  });
}

/** Deletes a kind's objects in one namespace of the hub. With `abandons`, nothing waits for the member. Returns whether any is left. */
export async function withdraw(
  hub: Side,
  kind: Pick<ObjectRef, 'apiVersion' | 'kind'>,
  namespace: string,
  abandons: boolean,
): Promise<boolean> {
  const works = (await hub.client.discovery.serves(kind)) ? await hub.client.list(kind, { namespace }) : [];
  for (const work of works) {
    if (!work.metadata.deletionTimestamp) await hub.client.delete(refOf(work));
    if (abandons) await dropFinalizers(hub, work);
  }
  return works.length > 0 && !abandons;
}

/** A ServiceAccount, and the Secret for a token of it that does not expire. */
export function accountWithToken(metadata: ObjectMeta): [Manifest, Manifest] {
  const annotations = { 'kubernetes.io/service-account.name': metadata.name };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/service-account-token',
      metadata: { ...metadata, annotations },
    },
  ];
}

/** The Secret's entries, once the cluster has filled them in. */
export async function keepToken(
  side: Side,
  [account, secret]: [Manifest, Manifest],
): Promise<Record<string, string>> {
  await keep(side, account);
  side.follow?.(refOf(secret));
  const entries = textOfSecret(await keep<Secret>(side, secret));
  if (!entries.token) throw new Waiting('NoToken', 'waits for its service-account tokens');
  return entries;
}

/** Lets each finish, so that no write outlasts its reconcile. */
export async function together<T extends unknown[]>(...tasks: T): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
