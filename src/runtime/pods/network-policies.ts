import type { INetworkPolicyIngressRule, INetworkPolicyPeer } from 'kubernetes-models/networking.k8s.io/v1';
import type { IContainerPort } from 'kubernetes-models/v1';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { type Manifest, refOf } from '../../kube/objects.ts';
import { type Component, portOf } from '../component.ts';
import type { Site } from './site.ts';

const NETWORK_POLICY = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
/** Tells ours from one that a hook made. The value is the component's name. */
const POLICY_LABEL = 'planeyard.dev/network-policy';
const INSTANCE_LABEL = 'app.kubernetes.io/instance';

// A vcluster's pods run beside its components, with whatever labels their users gave them and this one.
const NOT_SYNCED = { key: 'vcluster.loft.sh/managed-by', operator: 'DoesNotExist' };

const podsWith = (matchLabels: Record<string, string>): INetworkPolicyPeer['podSelector'] => ({
  matchLabels,
  matchExpressions: [NOT_SYNCED],
});

function clientsOf({ selector, storage }: Component, { id, networkPolicies }: Site): INetworkPolicyPeer[] {
  const { operator } = networkPolicies ?? {};
  const { tenants = [] } = storage ?? {};
  const instance = selector[INSTANCE_LABEL];
  // In a takeover, API servers that lack our label serve until they are replaced.
  const own: Record<string, string> =
    instance === undefined ? { [OWNER_LABEL]: id } : { [INSTANCE_LABEL]: instance };
  const peers: INetworkPolicyPeer[] = [{ podSelector: podsWith(own) }];
  if (tenants.length > 0) {
    peers.push({
      namespaceSelector: {
        matchExpressions: [{ key: OWNER_LABEL, operator: 'In', values: tenants.toSorted() }],
      },
      podSelector: { matchExpressions: [{ key: OWNER_LABEL, operator: 'Exists' }, NOT_SYNCED] },
    });
  }
  if (operator) {
    peers.push({
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': operator.namespace } },
      podSelector: podsWith(operator.labels),
    });
  }
  return peers;
}

/**
 * Only ingress is limited, since a plane calls webhooks, members and identity providers anywhere. A store is for its
 * clients alone. Other ports stay open: no selector could name a load balancer, a node or the host's API server.
 */
export function networkPolicyOf(component: Component, site: Site): Manifest {
  const { name, selector, ports, storage, pod } = component;
  const tcp = (port: number): { protocol: 'TCP'; port: number } => ({ protocol: 'TCP', port });
  const ofSidecars = (pod?.sidecars ?? [])
    .flatMap((sidecar) => (sidecar.ports ?? []) as IContainerPort[])
    .map(({ protocol = 'TCP', containerPort }) => ({ protocol, port: containerPort }));
  const open = [...(storage ? [] : Object.values(ports).map(tcp)), ...ofSidecars];
  const members = { podSelector: podsWith(selector) };
  // A rule with no ports would open them all.
  const ingress: INetworkPolicyIngressRule[] = open.length > 0 ? [{ ports: open }] : [];
  if (storage)
    ingress.push(
      { from: [members] },
      { from: clientsOf(component, site), ports: [tcp(portOf(component, 'client'))] },
    );
  return {
    ...NETWORK_POLICY,
    metadata: { name: `planeyard-${name}`, namespace: site.namespace, labels: { [POLICY_LABEL]: name } },
    spec: {
      podSelector: podsWith({ ...selector, [OWNER_LABEL]: site.id }),
      policyTypes: ['Ingress'],
      ingress,
    },
  };
}

/** Pruning waits until a component is ready, and its policy may be why it is not. */
export async function removeNetworkPolicies(client: KubeClient, signal: AbortSignal): Promise<void> {
  const labelSelector = `${POLICY_LABEL},${OWNER_LABEL},!${NOT_SYNCED.key}`;
  for (const policy of await client.list(NETWORK_POLICY, { labelSelector, signal }))
    await client.delete(refOf(policy), { signal });
}
