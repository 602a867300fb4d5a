import type { KubeClient } from '../../kube/client.ts';
import { type KubeObject, type Manifest, refOf } from '../../kube/objects.ts';
import { collectionPath } from '../../kube/paths.ts';

const ALL_RESOURCES = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const FINALIZER = 'kubernetes';
const TIMEOUT_MS = 2000;

interface Group {
  metadata?: { name?: string };
  versions?: {
    version: string;
    freshness?: string;
    resources?: { resource: string; scope: string; verbs: string[] }[];
  }[];
}

type Namespace = KubeObject & { spec?: { finalizers?: string[] }; status?: { conditions?: unknown[] } };

/** Throws if an API does not say what it has. */
async function collectionsIn(client: KubeClient, namespace: string): Promise<string[]> {
  const lists = ['/api', '/apis'].map((path) =>
    client.request<{ items: Group[] }>({ path, accept: ALL_RESOURCES, timeoutMs: TIMEOUT_MS }),
  );
  const paths = new Map<string, string>();
  for (const { metadata, versions = [] } of (await Promise.all(lists)).flatMap(({ items }) => items)) {
    for (const { version, freshness, resources = [] } of versions.toReversed()) {
      const apiVersion = metadata?.name ? `${metadata.name}/${version}` : version;
      if (freshness === 'Stale') throw new Error(`${apiVersion} does not answer`);
      for (const { resource: plural, scope, verbs } of resources)
        if (scope === 'Namespaced' && verbs.includes('delete'))
          paths.set(`${plural}.${metadata?.name}`, collectionPath({ apiVersion, plural, namespace }));
    }
  }
  return [...paths.values()];
}

async function notEmpty(client: KubeClient, paths: string[]): Promise<string[]> {
  const lists = paths.map((path) =>
    client.request<{ items?: unknown[] | null }>({ path, query: { limit: 1 }, timeoutMs: TIMEOUT_MS }),
  );
  const found = await Promise.all(lists);
  return paths.filter((_, index) => found[index]?.items?.length);
}

/**
 * Empties a terminating namespace and lets it go. Its controller would first wait 5 s for every API server to learn of
 * the deletion, so this is for a cluster that has one. Whatever does not go at once is left to the controller.
 * Returns the namespace if it stays.
 */
export async function endNamespace(client: KubeClient, stored: Namespace): Promise<KubeObject | undefined> {
  const { name, uid } = stored.metadata;
  const { finalizers = [] } = stored.spec ?? {};
  if (stored.status?.conditions?.length || !finalizers.includes(FINALIZER)) return stored;
  try {
    const used = await notEmpty(client, await collectionsIn(client, name));
    const body = { propagationPolicy: 'Background' };
    await Promise.all(
      used.map((path) => client.request({ method: 'DELETE', path, body, timeoutMs: TIMEOUT_MS })),
    );
    if ((await notEmpty(client, used)).length > 0) return stored;
    const spec = { finalizers: finalizers.filter((it) => it !== FINALIZER) };
    await client.replace({ ...stored, spec } as Manifest, { subresource: 'finalize' });
    const current = await client.get(refOf(stored));
    return current?.metadata.uid === uid ? current : undefined;
  } catch {
    return stored;
  }
}
