import { sameJson } from '../../base/digest.ts';
import type { Part } from '../../engine/graph.ts';
import type { KubeClient } from '../../kube/client.ts';
import { type Manifest, refOf } from '../../kube/objects.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Cluster } from '../../plane/features/ocm/clusters.ts';
import { makerLabel } from '../../plane/features/ocm/kinds.ts';
import { ADDON_NAMESPACE } from './agents/klusterlet-spec.ts';
import type { Surroundings } from './conventions.ts';

// Upstream's operator hands the pull Secret and the TLS profile of its own namespace to those who need them.

function copyOf({ apiVersion, kind, metadata: { name }, type, data }: Manifest, namespace: string): Manifest {
  return { apiVersion, kind, metadata: { namespace, name }, type, data };
}

export function addPullSecret(graph: PlaneGraph, { pullSecret }: Surroundings, namespace: Part): void {
  if (!pullSecret) return;
  graph.add({
    name: 'pull-secret',
    summary: `a copy of Secret ${pullSecret.metadata.name}`,
    needs: [namespace],
    async converge(context) {
      const { host } = context.env.targets;
      const copy = copyOf(pullSecret, context.env.namespace);
      const stored = await host.read(refOf(copy));
      const isCopy = Object.keys(stored?.metadata.labels ?? {}).some((key) => key.startsWith(makerLabel('')));
      // One that the user put there wins.
      if (!stored || isCopy) await host.apply(context, copy);
    },
  });
}

/** These namespaces are the add-ons', so the copies are not entered as ours, and go with them. */
export function addAddOnCopies(
  graph: PlaneGraph,
  { pullSecret, tlsProfile }: Surroundings,
  managed: Cluster,
  addOnNamespace: Part,
): void {
  if (!pullSecret && !tlsProfile) return;
  graph.add({
    name: 'add-on-copies',
    summary: "the pull Secret and the TLS profile, in the add-ons' namespaces",
    needs: [managed.open, addOnNamespace],
    async converge({ use }) {
      const { client } = use(managed.open).target;
      await keepCopy(client, pullSecret, ADDON_NAMESPACE);
      const labelSelector = 'addon.open-cluster-management.io/namespace=true';
      for (const { metadata } of await client.list(
        { apiVersion: 'v1', kind: 'Namespace' },
        { labelSelector },
      )) {
        if (metadata.deletionTimestamp) continue;
        for (const source of [pullSecret, tlsProfile]) await keepCopy(client, source, metadata.name);
      }
    },
  });
}

async function keepCopy(client: KubeClient, source: Manifest | undefined, namespace: string): Promise<void> {
  if (!source) return;
  const copy = copyOf(source, namespace);
  const stored = await client.get<Manifest>(refOf(copy));
  if (!stored) await client.create(copy);
  // A Secret's type cannot change, and one of another type is not a copy.
  else if (stored.type === copy.type && !sameJson(stored.data, copy.data))
    await client.patch(refOf(copy), [{ op: 'add', path: '/data', value: copy.data ?? {} }], { type: 'json' });
}
