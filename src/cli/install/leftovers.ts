import { CATALOG, catalogKindOf } from '../../apis/catalog.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { holds } from '../../kube/conditions.ts';
import { describeRef, type Kind, type KubeObject, refOf } from '../../kube/objects.ts';
import { groupVersionPath } from '../../kube/paths.ts';
import { crdRef, isServedByUs } from '../../operator/crds.ts';
import { givenLeases, rivalAmong } from '../../operator/upstream.ts';
import { DEPLOYMENT } from '../../runtime/pods/kinds.ts';
import type { Resource } from '../../use-cases/subject.ts';

const MOST_NAMED = 20;

export function listed(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}

/** One of our kinds, as a cluster has it. */
export interface KindInUse {
  crd: KubeObject;
  /** Whether an upstream operator serves it, or did last. */
  upstreams: boolean;
  objects: Resource[];
}

export async function kindsInUse(client: KubeClient, signal: AbortSignal): Promise<KindInUse[]> {
  const deployments = await client.list(DEPLOYMENT, { signal });
  const leases = await givenLeases(client, signal);
  const found: KindInUse[] = [];
  for (const api of await Promise.all(CATALOG.map((group) => group.load()))) {
    for (const definition of api.definitions) {
      const crd = await client.get(crdRef(definition), { signal });
      if (!crd) continue;
      const kind = { apiVersion: `${definition.group}/${definition.version}`, kind: definition.kind };
      const served = await client.discovery.serves(kind, { signal });
      const upstreams = !isServedByUs(crd) || rivalAmong(deployments, api, leases) !== undefined;
      found.push({ crd, upstreams, objects: served ? await client.list<Resource>(kind, { signal }) : [] });
    }
  }
  return found;
}

/** The resources that only our operator can look after and delete. */
export function dependentsIn(kinds: KindInUse[]): Resource[] {
  return kinds.flatMap(({ upstreams, objects }) =>
    objects.filter((object) =>
      // KubeFlex's operator has taken back a plane that we only served.
      upstreams
        ? object.status?.id !== undefined && !holds(object, 'NotMigrated')
        : object.status?.id !== undefined || catalogKindOf(object),
    ),
  );
}

/** The namespaces of deleted planes whose data was retained. */
export async function retainedNamespaces(
  client: KubeClient,
  living: Resource[],
  signal: AbortSignal,
): Promise<string[]> {
  const ids = living.map(({ status }) => status?.id);
  const namespaces = await client.list(
    { apiVersion: 'v1', kind: 'Namespace' },
    { labelSelector: OWNER_LABEL, signal },
  );
  return namespaces
    .filter(({ metadata }) => !metadata.deletionTimestamp && !ids.includes(metadata.labels?.[OWNER_LABEL]))
    .map(({ metadata }) => metadata.name);
}

// What Kubernetes derives from other objects, and limits, which mean nothing in an empty namespace.
const UNCOUNTED_KINDS = ['Event', 'Endpoints', 'PodMetrics', 'LimitRange', 'ResourceQuota'];
// What Kubernetes, OpenShift and Istio put in every namespace.
const STANDARD_OBJECTS = [
  'ServiceAccount default',
  'ConfigMap kube-root-ca.crt',
  'ConfigMap openshift-service-ca.crt',
  'ConfigMap istio-ca-root-cert',
];

async function namespacedKinds(client: KubeClient, signal: AbortSignal): Promise<Kind[]> {
  const { groups } = await client.request<{ groups: { preferredVersion: { groupVersion: string } }[] }>({
    path: '/apis',
    signal,
  });
  const versions = ['v1', ...groups.map((group) => group.preferredVersion.groupVersion)];
  const lists = versions.map(async (apiVersion) => {
    const { resources } = await client.request<{
      resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[] | null;
    }>({ path: groupVersionPath(apiVersion), signal });
    return (resources ?? [])
      .filter(({ name, namespaced, verbs }) => namespaced && !name.includes('/') && verbs.includes('delete'))
      .filter(({ kind, verbs }) => verbs.includes('list') && !UNCOUNTED_KINDS.includes(kind))
      .map(({ kind }) => ({ apiVersion, kind }));
  });
  return (await Promise.all(lists)).flat();
}

/** What someone else would lose if the namespace were deleted. */
export async function contentsOf(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<string[]> {
  const kinds = await namespacedKinds(client, signal);
  const objects = await Promise.all(kinds.map((kind) => client.list(kind, { namespace, signal })));
  return objects
    .flat()
    .filter(({ metadata }) => !metadata.ownerReferences?.length && !metadata.deletionTimestamp)
    .filter(({ kind, metadata }) => !STANDARD_OBJECTS.includes(`${kind} ${metadata.name}`))
    .map((object) => describeRef(refOf(object)));
}
