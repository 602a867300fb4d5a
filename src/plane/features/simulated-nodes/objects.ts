import type { Part } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole, READ, role, rule } from '../../../kube/rbac.ts';
import { requireAvailable } from '../../../parts/api-services.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Endpoint } from '../../../runtime/contract.ts';
import { METRICS_API, PROVISIONER } from '../../../simulator/names.ts';
import type { Plane } from '../../feature.ts';

// What a plane with simulated nodes has inside it.

export const SIMULATOR_USER = 'planeyard:simulator';
export const METRICS_SERVICE = { namespace: 'kube-system', name: 'planeyard-simulator' };

export function addSimulatorAccess(graph: PlaneGraph, { api }: Plane): void {
  const everywhere = clusterRole(SIMULATOR_USER, [
    rule('', ['nodes'], ['create', 'update', 'patch', 'delete', ...READ]),
    rule('', ['nodes/status'], ['update']),
    rule('', ['pods'], ['delete', ...READ]),
    rule('', ['pods/eviction', 'events'], ['create']),
    rule('', ['pods/status', 'services/status', 'persistentvolumeclaims/status'], ['patch']),
    rule('', ['services', 'persistentvolumeclaims', 'secrets', 'configmaps'], ['list', 'watch']),
    rule('', ['persistentvolumes'], ['create', 'patch', 'delete', ...READ]),
    rule('storage.k8s.io', ['storageclasses'], ['get']),
  ]);
  const leases = role('kube-node-lease', SIMULATOR_USER, [
    rule('coordination.k8s.io', ['leases'], ['create', 'update', 'patch']),
  ]);
  const user = { kind: 'User', name: SIMULATOR_USER } as const;
  addObjects(graph, {
    name: 'simulator-access',
    summary: `the roles of ${SIMULATOR_USER}, inside the plane`,
    target: PLANE,
    needs: [api],
    objects: () => [everywhere, leases].flatMap((it) => [it, binding(SIMULATOR_USER, it, user)]),
  });
}

/** It has kind's and minikube's name, which charts' values for local clusters use. It binds at once, so that `helm --wait` ends. */
export function addStorageClass(graph: PlaneGraph, { api }: Plane, isDefault: boolean): void {
  const ref = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name: 'standard' };
  const { name, ...kind } = ref;
  const metadata = {
    name,
    annotations: { 'storageclass.kubernetes.io/is-default-class': String(isDefault) },
  };
  graph.add({
    name: 'storage-class',
    summary: `StorageClass ${name}, inside the plane`,
    needs: [api],
    async converge(context) {
      const { plane } = context.use(api);
      // It is only made, so that a user may choose another default, or have a class of this name.
      const stored = await plane.read<Manifest>(ref);
      if (!stored || stored.provisioner === PROVISIONER)
        await plane.ensure(context, ref, () =>
          Promise.resolve({ ...kind, metadata, provisioner: PROVISIONER, allowVolumeExpansion: true }),
        );
    },
  });
}

export function addMetricsApi(
  graph: PlaneGraph,
  { api, roots }: Plane,
  endpoint: Part<Endpoint>,
  simulator: Part,
): void {
  const { group, version } = METRICS_API;
  addObjects(graph, {
    name: 'metrics-api',
    summary: `APIService ${version}.${group}, inside the plane`,
    target: PLANE,
    // One that is registered before its server listens is looked at again only after a back-off.
    needs: [api, roots, endpoint, simulator],
    objects(use) {
      const { host, port } = use(endpoint).internal;
      return [
        {
          apiVersion: 'v1',
          kind: 'Service',
          metadata: METRICS_SERVICE,
          spec: { type: 'ExternalName', externalName: host },
        },
        {
          apiVersion: 'apiregistration.k8s.io/v1',
          kind: 'APIService',
          metadata: { name: `${version}.${group}` },
          spec: {
            ...METRICS_API,
            caBundle: Buffer.from(use(roots).text('ca.crt')).toString('base64'),
            service: { ...METRICS_SERVICE, port },
            groupPriorityMinimum: 100,
            versionPriority: 100,
          },
        },
        clusterRole('planeyard:metrics-reader', [rule(group, ['pods', 'nodes'], ['get', 'list'])], {
          'rbac.authorization.k8s.io/aggregate-to-view': 'true',
        }),
      ];
    },
    check: requireAvailable,
  });
}
