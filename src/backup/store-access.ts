import { EtcdClient } from '../etcd/etcd-client.ts';
import type { ClientTls, GrpcServer } from '../etcd/grpc.ts';
import type { KubeClient } from '../kube/client.ts';
import { describeRef, type KubeObject } from '../kube/objects.ts';
import { dialPod } from '../kube/port-forward.ts';
import { type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';

/** In a plane's status. It shows the way to the plane's data to whoever may read its Secrets. */
export interface StoreStatus {
  prefix: string;
  servers: string[];
  namespace: string;
  /** Has the API server's own credentials, which on a shared store open this plane's keys alone. */
  credentialsSecret: string;
  rootsSecret: string;
}

/** Beside the root keys: copies of the ConfigMaps and Secrets that the plane's components use, for its backups. */
export const filesSecretOf = (rootsSecret: string): string => `${rootsSecret}-files`;

export function clientTlsOf(text: (key: string) => string): ClientTls {
  return { ca: text('etcd-ca.crt'), cert: text('etcd-client.crt'), key: text('etcd-client.key') };
}

export async function readSecret(
  client: KubeClient,
  namespace: string,
  name: string,
): Promise<Record<string, string>> {
  const ref = secretRef(namespace, name);
  const secret = await client.get<Secret>(ref);
  if (!secret) throw new Error(`there is no ${describeRef(ref)}`);
  return textOfSecret(secret);
}

/** From outside the hosting cluster, a server that has a Service's name is reached through the host's API. */
export async function connectStore(
  client: KubeClient,
  store: StoreStatus,
  inCluster: boolean,
): Promise<EtcdClient> {
  const files = await readSecret(client, store.namespace, store.credentialsSecret);
  const servers = store.servers.map((server): GrpcServer => {
    const url = new URL(server);
    const address = { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 443) };
    const [, service, namespace] = /([^.]+)\.([^.]+)\.svc(?:\.|$)/.exec(address.host) ?? [];
    if (inCluster || !service || !namespace)
      return { name: server, locate: () => Promise.resolve({ address }) };
    const dial = async (): ReturnType<typeof dialPod> =>
      dialPod(client, { namespace, name: await readyPod(client, namespace, service), port: address.port });
    return { name: server, locate: () => Promise.resolve({ address, dial }) };
  });
  return new EtcdClient(
    servers,
    clientTlsOf((key) => files[key] ?? ''),
  );
}

interface Service extends KubeObject {
  spec?: { selector?: Record<string, string> };
}

interface Pod extends KubeObject {
  status?: { conditions?: { type: string; status: string }[] };
}

async function readyPod(client: KubeClient, namespace: string, name: string): Promise<string> {
  const service = await client.get<Service>({ apiVersion: 'v1', kind: 'Service', namespace, name });
  const labelSelector = Object.entries(service?.spec?.selector ?? {})
    .map((pair) => pair.join('='))
    .join(',');
  const pods = labelSelector
    ? await client.list<Pod>({ apiVersion: 'v1', kind: 'Pod' }, { namespace, labelSelector })
    : [];
  const ready = pods.find(({ status }) =>
    status?.conditions?.some((it) => it.type === 'Ready' && it.status === 'True'),
  );
  if (!ready) throw new Error(`Service ${namespace}/${name} has no ready pod`);
  return ready.metadata.name;
}
