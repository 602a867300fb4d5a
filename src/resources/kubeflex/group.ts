import { CrdArchives } from '../../blueprints/karmada/crd-archives.ts';
import { removeSyncedFrom } from '../../blueprints/vcluster/host-objects.ts';
import { Controller } from '../../engine/controller.ts';
import { Stalled } from '../../engine/errors.ts';
import type { Handler } from '../../engine/handler.ts';
import { ClusterTarget, type Owner } from '../../engine/targets/cluster-target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { MANAGE, READ, rule } from '../../kube/rbac.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { StoreDirectory, TENANT_RULES } from '../planeyard/store-directory.ts';
import { type ControlPlane, controlPlaneDefinition } from './control-plane-schema.ts';
import { addControlPlane, imagesOfControlPlane } from './control-plane.ts';
import { CONTROL_PLANE, namespaceOf } from './names.ts';
import { admitPlane, bequeathNamespace } from './plane-namespace.ts';
import { sharedStoreOf, sharedStoreProblems } from './plane-store.ts';

function controlPlaneHandler(hosting: Hosting): Handler<ControlPlane, PlaneEnvironment> {
  const { client, objects, runtime, policy } = hosting;
  const archives = new CrdArchives(hosting.settings, hosting.signal);
  const stores = new StoreDirectory(hosting);
  return {
    kind: CONTROL_PLANE,
    finalizer: 'kflex.kubestellar.org/finalizer',
    // KubeStellar tests for the reason `Available` as well as for the status.
    reasons: {
      ready: 'Available',
      notReady: ({ reason }) => (reason === 'NotMigrated' ? reason : 'Unavailable'),
    },
    admit: (plane) => admitPlane(client, plane),
    open(plane, id, wake) {
      const namespace = namespaceOf(plane.metadata.name);
      // Every part waits for the namespace to be ours, and then so is whatever has one of our names in it.
      const owner: Owner = { id, wake, adopts: (object) => object.metadata.namespace === namespace };
      const env = openPlane(namespace, owner, new ClusterTarget(HOST, objects, owner), runtime);
      removeSyncedFrom(client, env);
      const store = sharedStoreOf(plane.spec);
      return store === undefined ? env : stores.host(env, store, wake);
    },
    plan(graph, plane) {
      // There may be no webhook to have refused these.
      const problems = sharedStoreProblems(plane.spec, policy);
      if (problems.length > 0) throw new Stalled('NotAllowed', problems.join('. '));
      return addControlPlane(graph, plane, { stores, archives }).status;
    },
    keeps: (plane, entry) => plane.spec.dataRetention === 'Retain' && entry.holdsData === true,
    bequeath: (plane, legacy) => bequeathNamespace(client, plane, legacy),
  };
}

export const kubeflex: ApiGroup = {
  definitions: [controlPlaneDefinition],
  controllers: (hosting) => [new Controller(controlPlaneHandler(hosting), hosting)],
  plan: (graph, object: KubeObject) => void addControlPlane(graph, object as ControlPlane),
  images: (object?: KubeObject) => imagesOfControlPlane((object as ControlPlane | undefined)?.spec),
  rules: [rule('', ['namespaces'], MANAGE), rule('', ['configmaps'], READ), ...TENANT_RULES],
  validate: async (object: KubeObject, { policy }) =>
    sharedStoreProblems((object as ControlPlane).spec, policy),
  upstream: { title: 'KubeFlex', deployment: /^kubeflex-controller-manager$/ },
};
