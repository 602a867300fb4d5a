import { Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { HOST, PLANE } from '../../../engine/targets/targets.ts';
import { describeRef, type KubeObject } from '../../../kube/objects.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { ADMIN_SECRET } from '../layout.ts';
import { namespaceOf } from '../names.ts';
import { adminBinding, keepAdminToken, probe, storedAccess } from './admin-token.ts';

export interface Adopted {
  server: string;
  version: string;
}

/** `type: host`: an admin's kubeconfig for the hosting cluster itself. */
export function addHostPlane(graph: PlaneGraph, plane: ControlPlane, namespace: Part): Part<Adopted> {
  const { name } = plane.metadata;
  const metadata = { namespace: namespaceOf(name), name };
  const objects = addObjects(graph, {
    name: 'account',
    summary: `ServiceAccount ${name}, bound to cluster-admin`,
    target: HOST,
    needs: [namespace],
    objects: () => [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      adminBinding(`${name}-binding`, metadata),
    ],
  });
  return graph.add({
    name: 'api',
    summary: `Secret ${ADMIN_SECRET.name}, and an answer to a request with its token`,
    needs: [objects],
    async converge(context) {
      const { env, use, signal } = context;
      const { client } = await env.targets.openCluster(HOST);
      const { server, ca, tlsServerName, insecure, proxyUrl } = client.connection;
      const cluster = env.runtime.cluster ? await asPodsSeeIt(context) : { server, ca, tlsServerName };
      const token = await keepAdminToken(context, plane, {
        client,
        account: { ...metadata, uid: use(objects)[0]?.metadata.uid },
        cluster,
        keys: [ADMIN_SECRET.inClusterKey],
        held: (await storedAccess(env))?.token,
      });
      // The operator may run where the address for pods leads nowhere.
      const asPlane = env.targets.connect(PLANE, { server, ca, tlsServerName, insecure, proxyUrl, token });
      return { server: cluster.server, version: await probe(asPlane.client, signal) };
    },
  });
}

async function asPodsSeeIt({ env }: PlaneContext): Promise<{ server: string; ca: string }> {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: env.namespace, name: 'kube-root-ca.crt' };
  const ca = (await env.targets.host.watch<KubeObject & { data?: Record<string, string> }>(ref))?.data?.[
    'ca.crt'
  ];
  if (!ca) throw new Waiting('Starting', `waits for the host to publish ${describeRef(ref)}`);
  return { server: 'https://kubernetes.default.svc', ca };
}
