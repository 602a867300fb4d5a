import type { StartingState, StateStore } from '../../engine/handler.ts';
import type { InventoryEntry } from '../../engine/ledger.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST, kubeconfigTarget, PLANE } from '../../engine/targets/targets.ts';
import type { KubeClient } from '../../kube/client.ts';
import { UnknownKindError } from '../../kube/discovery.ts';
import type { ObjectRef } from '../../kube/objects.ts';
import { secretRef } from '../../kube/secrets.ts';
import { recoverState, StateSecret } from '../../plane/state.ts';
import { PROCESSES } from '../../runtime/contract.ts';
import { type InstanceEnvironment, unreachableHost } from './instance-environment.ts';
import { isRemote } from './instance.ts';
import type { Karmada } from './karmada-schema.ts';
import { INSTANCE_LABEL, karmadaLayout } from './layout.ts';
import { NAMESPACE_LABEL, usersSecretRef } from './takeover.ts';

// Where a Karmada's state is, and what one with no status finds there.

function secretsOf({
  metadata: { namespace = '', name },
}: Karmada): Record<'state' | 'roots' | 'derived', ObjectRef> {
  const { stateSecret, secrets } = karmadaLayout(name);
  const ref = (secret: string): ObjectRef => secretRef(namespace, secret);
  return { state: ref(stateSecret), roots: ref(secrets.roots), derived: ref(secrets.certificates) };
}

export function stateStoreOf(karmada: Karmada, env: InstanceEnvironment): StateStore {
  const { state, roots } = secretsOf(karmada);
  const { namespace = '', name } = usersSecretRef(karmada, karmada.spec?.hostCluster?.secretRef ?? {});
  const hosts: string[] = [HOST, kubeconfigTarget(namespace, name, 'kubeconfig')];
  // Its author may write that Secret, and must not have the operator remove anything in another namespace.
  const isOwn = async (
    { discovery }: KubeClient,
    { target, apiVersion = '', kind, namespace: place }: InventoryEntry,
  ): Promise<boolean> => {
    if (target === PLANE || target === PROCESSES) return true;
    if (!hosts.includes(target) || place !== env.namespace) return false;
    // The namespace of an entry is ignored for a cluster-wide kind.
    return discovery.resolve({ apiVersion, kind }).then(
      ({ namespaced }) => namespaced,
      (error: unknown) => (error instanceof UnknownKindError ? false : Promise.reject(error)),
    );
  };
  const store = new StateSecret({
    host: () => env.follow(karmada),
    secret: state,
    id: env.id,
    deleting: karmada.metadata.deletionTimestamp !== undefined,
    formerHolder: roots,
    async trusted({ inventory, facts }) {
      const { client } = await env.follow(karmada);
      const own = await Promise.all(inventory.map((entry) => isOwn(client, entry)));
      return { inventory: inventory.filter((_, index) => own[index]), facts };
    },
  });
  if (!isRemote(karmada) || !karmada.metadata.deletionTimestamp) return store;
  return {
    open: (mirror) => store.open(mirror).catch((error: unknown) => Promise.reject(unreachableHost(error))),
    write: (content) => store.write(content),
    close: (kept) => store.close(kept),
  };
}

export async function recoverKarmada(host: KubeClient, karmada: Karmada): Promise<StartingState | undefined> {
  const { state, ...keys } = secretsOf(karmada);
  const [stored, roots] = await Promise.all([host.get(state), host.get(keys.roots)]);
  const { labels = {} } = (stored ?? roots)?.metadata ?? {};
  const id = labels[OWNER_LABEL];
  // A copy of another namespace's Secret names another instance's id.
  const isOwn =
    labels[INSTANCE_LABEL] === karmada.metadata.name &&
    labels[NAMESPACE_LABEL] === karmada.metadata.namespace;
  return id !== undefined && isOwn ? recoverState(host, { id, state, keys, formerHolder: roots }) : undefined;
}
