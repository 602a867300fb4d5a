import { httpsUrl } from '../../../base/address.ts';
import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import type { StatusFields } from '../../../engine/handler.ts';
import { HOST, PLANE } from '../../../engine/targets/targets.ts';
import type { Connection } from '../../../kube/connection.ts';
import { connectionFromSecret, renderKubeconfig } from '../../../kube/kubeconfig.ts';
import { describeRef, type Kind, type ObjectRef } from '../../../kube/objects.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { DEPLOYMENT, type Deployment, STATEFUL_SET } from '../../../runtime/pods/kinds.ts';
import { dialService } from '../../../runtime/pods/pod-access.ts';
import { probe } from '../adopted/admin-token.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { ADMIN_SECRET, SECRETS } from '../layout.ts';
import { namespaceOf } from '../names.ts';

// Serves a plane that runs on KubeFlex's own workloads, and changes none of them.

interface KubeflexType {
  workload: Kind & { name: string };
  /** The plane's name when unset. Its port is 443. */
  service?: string;
  secret: { name: string; key: string; inClusterKey: string };
}

const CONFIG_KEYS = { key: 'config', inClusterKey: 'config-incluster' };

const TYPES: Partial<Record<string, KubeflexType>> = {
  k8s: { workload: { ...DEPLOYMENT, name: 'kube-apiserver' }, secret: ADMIN_SECRET },
  vcluster: {
    workload: { ...STATEFUL_SET, name: 'vcluster' },
    service: 'vcluster',
    secret: { name: 'vc-vcluster', ...CONFIG_KEYS },
  },
  ocm: {
    workload: { ...DEPLOYMENT, name: 'multicluster-controlplane' },
    service: 'multicluster-controlplane',
    secret: { name: 'multicluster-controlplane-kubeconfig', key: 'kubeconfig', inClusterKey: '' },
  },
  k3s: {
    workload: { ...STATEFUL_SET, name: 'k3s-server' },
    service: 'k3s',
    secret: { name: 'k3s-config', ...CONFIG_KEYS },
  },
};

/** Undefined for a type whose API server KubeFlex does not run. */
export function workloadOf({ metadata, spec }: ControlPlane): ObjectRef | undefined {
  const workload = TYPES[spec.type]?.workload;
  return workload && { ...workload, namespace: namespaceOf(metadata.name) };
}

export function addAsItIs(
  graph: PlaneGraph,
  plane: ControlPlane,
  { needs, inCluster }: { needs: Part[]; inCluster: boolean },
): { api: Part; status: StatusFields } {
  const { name } = plane.metadata;
  const namespace = namespaceOf(name);
  const type = TYPES[plane.spec.type];
  if (!type) throw new Stalled('StateDamaged', `KubeFlex runs no plane of type ${plane.spec.type}.`);
  const { service = name, secret } = type;
  const kubeconfig = graph.add({
    name: 'kubeflex-kubeconfig',
    summary: `Secret ${secret.name}, as KubeFlex wrote it`,
    needs,
    converge: (context) => readKubeconfigs(context, plane, type),
  });
  const api = graph.add({
    name: 'kubeflex-api',
    summary: `KubeFlex's ${type.workload.kind} ${type.workload.name}, and an answer to an authenticated request`,
    needs: [kubeconfig],
    async converge({ env, use, signal }) {
      const host = await env.targets.openCluster(HOST);
      const ref = { ...type.workload, namespace };
      const workload = await host.watch<Deployment>(ref);
      if (!workload) {
        throw new Stalled(
          'WorkloadMissing',
          `${describeRef(ref)}, which KubeFlex made, is gone, and the plane is not started empty. Restore it, or have KubeFlex's operator make it again.`,
        );
      }
      if (!workload.status?.readyReplicas)
        throw new Waiting('Starting', `${describeRef(ref)} has no ready pod`);
      const { inside } = use(kubeconfig);
      // KubeFlex's certificate gives its issuer a wrong key identifier. Go overlooks that, and OpenSSL does not.
      const serving = textOfSecret(await host.read(secretRef(namespace, SECRETS.certificates)))[
        'apiserver.crt'
      ];
      const { client } = env.targets.connect(PLANE, {
        ...inside,
        ca: serving ? `${inside.ca}\n${serving}` : inside.ca,
        server: httpsUrl({ host: `${service}.${namespace}.svc`, port: 443 }),
        tlsServerName: inside.tlsServerName ?? new URL(inside.server).hostname,
        dial: inCluster ? undefined : () => dialService(host.client, namespace, service, 443),
      });
      return probe(client, signal);
    },
  });
  return {
    api,
    status({ outputOf }) {
      const [url, kubernetes] = [outputOf(kubeconfig)?.url, outputOf(api)];
      return {
        secretRef: url && { namespace, ...secret },
        url,
        apiServerService: { name: service },
        versions: kubernetes && { kubernetes },
      };
    },
  };
}

async function readKubeconfigs(
  { env }: PlaneContext,
  plane: ControlPlane,
  { secret }: KubeflexType,
): Promise<{ url: string; inside: Connection }> {
  const host = await env.targets.openCluster(HOST);
  const ref = secretRef(env.namespace, secret.name);
  const texts = textOfSecret(await host.watch<Secret>(ref));
  const read = (key: string): Connection => {
    if (!texts[key])
      throw new Waiting('SecretMissing', `waits for ${describeRef(ref)} with its key "${key}"`);
    try {
      return connectionFromSecret(texts[key], `key "${key}" of ${describeRef(ref)}`);
    } catch (error) {
      throw new Stalled('KubeconfigRefused', messageOf(error), { cause: error });
    }
  };
  const outside = read(secret.key);
  if (plane.spec.type !== 'vcluster')
    return { url: outside.server, inside: read(secret.inClusterKey || secret.key) };

  // vcluster writes only the first key, at each start. The other was the job of KubeFlex's operator.
  const inside = { ...outside, server: `https://vcluster.${env.namespace}` };
  const held = texts[secret.inClusterKey] ? read(secret.inClusterKey) : undefined;
  if ((['server', 'ca', 'cert', 'token'] as const).some((field) => held?.[field] !== inside[field])) {
    const names = { cluster: 'my-vcluster', user: 'my-vcluster', context: 'my-vcluster' };
    const text = renderKubeconfig({ ...inside, ca: inside.ca ?? '', names });
    await host.client.patch(ref, { data: dataOfSecret({ [secret.inClusterKey]: text }) });
  }
  return { url: outside.server, inside };
}
