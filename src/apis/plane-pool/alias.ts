import { httpsUrl } from '../../base/address.ts';
import { hasCode } from '../../base/errors.ts';
import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { HOST } from '../../engine/targets/targets.ts';
import { KubeClient } from '../../kube/client.ts';
import { dataOfSecret } from '../../kube/secrets.ts';
import type { Credentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addObjects } from '../../parts/objects.ts';
import { addClusterInfoJob, CLUSTER_INFO_JOB } from '../../plane/kubernetes/cluster-info-job.ts';
import type { KubernetesParts } from '../../plane/kubernetes/parts.ts';
import type { Endpoint } from '../../runtime/contract.ts';
import type { ControlPlane } from '../control-plane/control-plane-schema.ts';
import { namespaceOf } from '../control-plane/names.ts';
import { addPlaneNamespace } from '../control-plane/plane-namespace.ts';
import { homeOf } from './membership.ts';

const SERVED_FACT = 'pool.aliasServed';
const LOOK_AGAIN_MS = 300;

/** What the host's pods would call the plane, had it been started under its own name. */
export function aliasesOf(name: string, { internal, inClusterDns }: Endpoint): string[] {
  if (!inClusterDns) return [];
  const labels = [name, namespaceOf(name), ...internal.host.split('.').slice(2)];
  return labels.map((_, index) => labels.slice(0, index + 1).join('.'));
}

/** Gives a plane from a pool what its users and hooks look for in `<plane>-system`, while its workloads stay put. */
export function addFront(
  graph: PlaneGraph,
  plane: ControlPlane,
  { endpoint, secrets }: { endpoint: Part<Endpoint>; secrets: string[] },
): void {
  const { name } = plane.metadata;
  const place = { namespace: namespaceOf(name) };
  const credentials = [...graph.parts.values()].filter(
    ({ tag }) => tag === 'credentials',
  ) as Part<Credentials>[];
  const namespace = addPlaneNamespace(graph, plane, { part: 'alias-namespace' });
  const job = graph.parts.get(CLUSTER_INFO_JOB);
  if (job) addClusterInfoJob(graph, job, { ...place, made: namespace });
  addObjects(graph, {
    name: 'alias',
    summary: `copies of its Secrets, and an alias of its Service, in ${place.namespace}`,
    target: HOST,
    needs: [namespace, endpoint, ...credentials],
    objects(use) {
      const copies = credentials
        .map((part) => use(part))
        .filter(({ secret }) => secrets.includes(secret))
        .map(({ secret, entries }) => ({
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { ...place, name: secret },
          data: dataOfSecret(entries),
        }));
      const { internal, inClusterDns, spec } = use(endpoint);
      const service = {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { ...place, name: spec.name === homeOf(plane) ? name : spec.name },
        spec: { type: 'ExternalName', externalName: internal.host },
      };
      return inClusterDns ? [...copies, service] : copies;
    },
  });
}

/** The API server reads the alias's certificate when its node hands that over, which a change of the pod hastens. */
export function addAliasCheck(graph: PlaneGraph, plane: string, { api, endpoint }: KubernetesParts): void {
  graph.add({
    name: 'alias-answer',
    summary: `an answer to the name ${plane}`,
    needs: [api, endpoint],
    async converge(context) {
      const { env, use, signal } = context;
      const alias = aliasesOf(plane, use(endpoint)).at(-1);
      if (!alias || context.recall(SERVED_FACT) === alias) return;
      const { address, dial } = await env.runtime.route(use(endpoint));
      const { connection } = use(api).plane.client;
      const client = new KubeClient({ ...connection, server: httpsUrl(address), dial, tlsServerName: alias });
      try {
        await client.request({ path: '/version', timeoutMs: 10_000, signal });
      } catch (error) {
        if (!hasCode(error, 'ERR_TLS_CERT_ALTNAME_INVALID')) throw error;
        await env.runtime.cluster?.refreshFiles(use(endpoint).spec.component);
        context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
        throw new Waiting('Starting', `the API server has not read the certificate for ${alias} yet`);
      } finally {
        client.close();
      }
      await context.remember(SERVED_FACT, alias);
    },
  });
}
