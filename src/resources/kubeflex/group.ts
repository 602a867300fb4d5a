import { Controller } from '../../engine/controller.ts';
import type { Handler } from '../../engine/handler.ts';
import { ClusterTarget, type Owner } from '../../engine/targets/cluster-target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { MANAGE, READ, rule } from '../../kube/rbac.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { type ControlPlane, controlPlaneDefinition } from './control-plane-schema.ts';
import { addK8sPlane, imagesOfK8sPlane } from './k8s-plane.ts';
import { CONTROL_PLANE, namespaceOf } from './names.ts';
import { admitPlane, bequeathNamespace } from './plane-namespace.ts';

function controlPlaneHandler({ client, objects, runtime }: Hosting): Handler<ControlPlane, PlaneEnvironment> {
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
      return openPlane(namespace, owner, new ClusterTarget(HOST, objects, owner), runtime);
    },
    plan: (graph, plane) => addK8sPlane(graph, plane).status,
    keeps: (plane, entry) => plane.spec.dataRetention === 'Retain' && entry.holdsData === true,
    bequeath: (plane, legacy) => bequeathNamespace(client, plane, legacy),
  };
}

export const kubeflex: ApiGroup = {
  definitions: [controlPlaneDefinition],
  controllers: (hosting) => [new Controller(controlPlaneHandler(hosting), hosting)],
  plan: (graph, object: KubeObject) => void addK8sPlane(graph, object as ControlPlane),
  images: (object?: KubeObject) => imagesOfK8sPlane((object as ControlPlane | undefined)?.spec),
  rules: [rule('', ['namespaces'], MANAGE), rule('', ['configmaps'], READ)],
  upstream: { title: 'KubeFlex', deployment: /^kubeflex-controller-manager$/ },
};
