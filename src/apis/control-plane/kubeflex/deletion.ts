import { asFlag, Fact } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import type { Item } from '../../../engine/ledger.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { type Kind, type KubeObject, refOf } from '../../../kube/objects.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { DEPLOYMENT, SERVICE, STATEFUL_SET } from '../../../runtime/pods/kinds.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { isOwnedBy, namespaceOf } from '../names.ts';

// What KubeFlex's operator would have done at a plane's deletion, and what `Retain` must keep it from.

/** Stands for what KubeFlex's hooks and charts made outside the plane's namespace. */
export const CLUSTER_OBJECTS: Item = {
  target: 'kubeflex',
  kind: 'ClusterObjects',
  name: 'hooks',
  holdsData: true,
};

const ROLES = ['ClusterRoleBinding', 'ClusterRole'].map((kind) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
}));
const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
/** KubeFlex's own charts. Another release in a namespace that it only used is not the plane's. */
const RELEASES = [undefined, 'vcluster', 'multicluster-controlplane'];

interface Crd extends KubeObject {
  spec: { group: string; names: { kind: string }; versions: { name: string; served: boolean }[] };
}

/** KubeFlex knows them by Helm's marks. A CRD that has objects elsewhere stays, as they would go with it. */
export async function removeClusterObjects(client: KubeClient, namespace: string): Promise<void> {
  const marked = async <T extends KubeObject>(kind: Kind): Promise<T[]> =>
    (
      await client.list<T>(kind, { labelSelector: `app.kubernetes.io/managed-by=Helm,!${OWNER_LABEL}` })
    ).filter(
      ({ metadata: { annotations = {} } }) =>
        annotations['meta.helm.sh/release-namespace'] === namespace &&
        RELEASES.includes(annotations['meta.helm.sh/release-name']),
    );
  const unwanted = (await Promise.all(ROLES.map((kind) => marked(kind)))).flat();
  for (const crd of await marked<Crd>(CRD)) {
    const { group, names, versions } = crd.spec;
    const version = versions.find(({ served }) => served)?.name;
    const objects = version ? await client.list({ apiVersion: `${group}/${version}`, kind: names.kind }) : [];
    if (objects.every(({ metadata }) => metadata.namespace === namespace)) unwanted.push(crd);
  }
  await Promise.all(unwanted.map((object) => client.delete(refOf(object), { uid: object.metadata.uid })));
}

const DISOWNED = new Fact('kubeflex.disowned', asFlag);

/** Ahead of the deletion, since one in the foreground has the garbage collector act before we can. */
export function addRetention(graph: PlaneGraph, plane: ControlPlane, needs: Part[]): void {
  graph.add({
    name: 'kubeflex-owners',
    summary: "for dataRetention: Retain, the removal of owner references from KubeFlex's objects",
    needs,
    async converge(context) {
      if (plane.spec.dataRetention !== 'Retain') return DISOWNED.clear(context);
      if (DISOWNED.get(context)) return undefined;
      await disownObjects((await context.env.targets.openCluster(HOST)).client, plane);
      return DISOWNED.set(context, true);
    },
  });
}

const OWNED_KINDS = [
  DEPLOYMENT,
  STATEFUL_SET,
  SERVICE,
  ...['Secret', 'ConfigMap', 'ServiceAccount', 'PersistentVolumeClaim'].map((kind) => ({
    apiVersion: 'v1',
    kind,
  })),
  { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress' },
  { apiVersion: 'route.openshift.io/v1', kind: 'Route' },
];

/** KubeFlex makes the ControlPlane the owner of its keys and workloads, so the garbage collector would take them. */
export async function disownObjects(client: KubeClient, plane: ControlPlane): Promise<void> {
  const namespace = namespaceOf(plane.metadata.name);
  const objects = [await client.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace })];
  for (const kind of OWNED_KINDS)
    if (await client.discovery.serves(kind)) objects.push(...(await client.list(kind, { namespace })));
  for (const object of objects)
    if (object && isOwnedBy(plane, object))
      await client.patch(refOf(object), { metadata: { ownerReferences: null } });
}
