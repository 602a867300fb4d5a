import { httpsUrl } from '../../base/address.ts';
import { toYaml } from '../../base/yaml.ts';
import type { Part } from '../../engine/graph.ts';
import { PLANE } from '../../engine/targets/targets.ts';
import { binding, role, rule } from '../../kube/rbac.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addObjects } from '../../parts/objects.ts';
import type { Plane } from '../feature.ts';

/** Publishes the plane's outside address and CA, for agents that hold only a bootstrap token. */
export function addClusterInfo(
  graph: PlaneGraph,
  roleName: string,
  { api, entrance: { outside: endpoint }, roots }: Pick<Plane, 'api' | 'entrance' | 'roots'>,
): Part {
  const metadata = { namespace: 'kube-public', name: 'cluster-info' };
  const reader = role(metadata.namespace, roleName, [
    { ...rule('', ['configmaps'], ['get']), resourceNames: [metadata.name] },
  ]);
  return addObjects(graph, {
    name: 'cluster-info',
    summary: 'ConfigMap kube-public/cluster-info, which anyone may read',
    target: PLANE,
    needs: [api, endpoint, roots],
    objects(use) {
      const ca = Buffer.from(use(roots).text('ca.crt')).toString('base64');
      const { external, forAgents = external } = use(endpoint);
      const cluster = { server: httpsUrl(forAgents), 'certificate-authority-data': ca };
      const kubeconfig = toYaml({ apiVersion: 'v1', kind: 'Config', clusters: [{ name: '', cluster }] });
      return [
        { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { kubeconfig } },
        reader,
        binding(roleName, reader, { kind: 'User', name: 'system:anonymous' }),
      ];
    },
  });
}
