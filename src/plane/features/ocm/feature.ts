import { httpsUrl } from '../../../base/address.ts';
import type { Part } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Running } from '../../../runtime/contract.ts';
import { addDefaultAccount } from '../../kubernetes/api-access.ts';
import { addClusterInfoJob } from '../../kubernetes/cluster-info-job.ts';
import { addClusterInfo } from '../../kubernetes/cluster-info.ts';
import type { KubernetesParts } from '../../kubernetes/parts.ts';
import type { LeafPolicy } from '../../spec.ts';
import type { OcmCrds } from './crd-files.ts';
import { type Gates, HUB_GATES, withDefaults } from './feature-gates.ts';
import { DEFAULT_HUB_NAMESPACE } from './hub-spec.ts';
import { addHub } from './hub.ts';
import type { Images } from './programs.ts';

/** A Detached hub on top of a Kubernetes plane, whose namespace in the host is `home`. */
export function addHubToPlane(
  graph: PlaneGraph,
  { gates, images, home, crds }: { gates?: Gates; images: Images; home: string; crds?: OcmCrds },
  base: KubernetesParts & { leaves: LeafPolicy },
): Part<Running> {
  const { api, endpoint, namespace, roots, leaves } = base;
  const open = graph.add({
    name: 'hub-cluster',
    summary: 'the plane, as its hub',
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
    converge: ({ use }) => ({ ...leaves, authority: use(roots).authority('ca') }),
  });
  addDefaultAccount(graph, api);
  addClusterInfoJob(graph, addClusterInfo(graph, 'planeyard:cluster-info', base));
  const spec = {
    name: 'cluster-manager',
    hubNamespace: DEFAULT_HUB_NAMESPACE,
    images,
    gates: withDefaults(HUB_GATES, gates),
  };
  return addHub(graph, spec, { hub: { name: PLANE, open }, namespace, home, hubNamespace, signer, crds });
}
