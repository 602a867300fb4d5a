import { httpsUrl } from '../../../base/address.ts';
import type { Part } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import { type ComponentFields, componentSpecsOf } from '../../../parts/settings.ts';
import type { Running } from '../../../runtime/contract.ts';
import type { Feature, Plane, PlaneType } from '../../feature.ts';
import { clusterInfoJob } from '../cluster-info-job.ts';
import { defaultAccount } from '../k8s.ts';
import { OcmCrds } from './crd-files.ts';
import { type Gates, HUB_GATES, withDefaults } from './feature-gates.ts';
import { accountOf, componentsOf, DEFAULT_HUB_NAMESPACE, hubImages, type HubSpec } from './hub-spec.ts';
import { addHub, type HubFoundation } from './hub.ts';
import { imagesOfRelease } from './programs.ts';

interface Settings {
  version?: string;
  featureGates?: Gates;
  components?: Record<string, ComponentFields | undefined>;
}

export const ocmType: PlaneType<Settings> = {
  name: 'ocm',
  define({ version, featureGates, components } = {}, { namespace, shared }) {
    const spec: HubSpec = {
      name: 'cluster-manager',
      hubNamespace: DEFAULT_HUB_NAMESPACE,
      images: imagesOfRelease(version),
      components: componentSpecsOf(components),
      gates: withDefaults(HUB_GATES, featureGates),
    };
    const hub: Feature = {
      images: hubImages(spec.images),
      ownUsers: componentsOf(spec).map((it) => `system:serviceaccount:${spec.hubNamespace}:${accountOf(it)}`),
      install: (graph, plane) => ({
        ocm: addHubToPlane(graph, spec, plane, { home: namespace, crds: shared?.(OcmCrds) }),
      }),
    };
    const cluster = 'multicluster-controlplane';
    return {
      features: [defaultAccount, clusterInfoJob, hub],
      admin: { secret: `${cluster}-kubeconfig`, names: { cluster, user: 'user', context: cluster } },
    };
  },
};

/** A Detached hub, whose programs run beside the plane's own. */
function addHubToPlane(
  graph: PlaneGraph,
  spec: HubSpec,
  base: Plane,
  more: Pick<HubFoundation, 'home' | 'crds'>,
): Part<Running> {
  const { api, endpoint, namespace, roots } = base;
  const open = graph.add({
    name: 'hub-cluster',
    summary: 'a connection to the plane, which is the OCM hub',
    needs: [api, endpoint, roots],
    dryRun: ({ use }) => ({
      target: use(api).plane,
      address: { server: httpsUrl(use(endpoint).internal), ca: use(roots).text('ca.crt') },
    }),
    converge({ use }) {
      const { plane } = use(api);
      return {
        target: plane,
        address: { server: httpsUrl(use(endpoint).internal), ca: plane.client.connection.ca },
      };
    },
  });
  const hubNamespace = addObjects(graph, {
    name: 'hub-namespace',
    summary: `Namespace ${DEFAULT_HUB_NAMESPACE}, inside the plane`,
    target: PLANE,
    needs: [api],
    objects: () => [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: DEFAULT_HUB_NAMESPACE } }],
  });
  const signer = graph.add({
    name: 'signer',
    summary: "the plane's CA, for the hub's serving certificates",
    needs: [roots],
    dryRun: true,
    converge: ({ use }) => ({ ...base.spec.leaves, authority: use(roots).authority('ca') }),
  });
  return addHub(graph, spec, {
    ...more,
    inputs: base.inputs,
    plane: base,
    hub: { name: PLANE, open },
    namespace,
    hubNamespace,
    signer,
  });
}
