import { httpsUrl } from '../../../base/address.ts';
import { isApiError } from '../../../kube/api-error.ts';
import { KubeClient } from '../../../kube/client.ts';
import { withDeadline } from '../../../kube/deadline.ts';
import { TENANT_LIMITS } from '../../../kube/limits.ts';
import type { KubeObject } from '../../../kube/objects.ts';
import { addCredentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { ANSWER_TIMEOUT_MS } from '../../../parts/checks.ts';
import type { Part } from '../../../engine/graph.ts';
import type { Route } from '../../../runtime/contract.ts';
import { HEALTH_PATHS } from '../../../runtime/door.ts';
import { SIMULATED_LABEL } from '../../../simulator/names.ts';
import type { Contribution, Feature, ReasonToStayAwake } from '../../feature.ts';
import { MANAGED_CLUSTER } from '../../features/ocm/kinds.ts';

// Only an audit policy can tell a user from the operator, who are both in system:masters. The events themselves are thrown
// away, since an exec's command line is in them. The API server counts the requests that the policy picks, and the events
// at their ends, and those counts are read from its metrics. So nothing is lost while the operator is down.

/** The accounts of kube-controller-manager. One that is missing here keeps a plane awake only while it has work to do. */
const CONTROLLER_ACCOUNTS = [
  ...`attachdetach certificate clusterrole-aggregation cronjob daemon-set deployment disruption endpoint endpointslice
  endpointslicemirroring ephemeral-volume expand job namespace node pv-protection pvc-protection replicaset replication
  resource-claim resourcequota service-account service-cidrs statefulset ttl ttl-after-finished
  validatingadmissionpolicy-status volumeattributesclass-protection`
    .split(/\s+/)
    .map((name) => `${name}-controller`),
  ...`bootstrap-signer generic-garbage-collector horizontal-pod-autoscaler legacy-service-account-token-cleaner
  persistent-volume-binder pod-garbage-collector root-ca-cert-publisher token-cleaner`.split(/\s+/),
];

/** Those whose requests are not use. */
export function ownUsersOf(features: Feature[]): string[] {
  return [
    'planeyard-operator',
    'system:apiserver',
    'system:kube-controller-manager',
    'system:kube-scheduler',
    ...CONTROLLER_ACCOUNTS.map((name) => `system:serviceaccount:kube-system:${name}`),
    ...features.flatMap(({ ownUsers = [] }) => ownUsers),
  ];
}

/** Has the API server count what users ask of it. */
export function addUseCounting(graph: PlaneGraph, namespace: Part, features: Feature[]): Contribution {
  const policy = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    // That leaves one event for each request, at its end.
    omitStages: ['RequestReceived', 'ResponseStarted'],
    rules: [
      { level: 'None', users: ownUsersOf(features) },
      { level: 'None', nonResourceURLs: HEALTH_PATHS.map((path) => `${path}*`) },
      { level: 'Metadata', userGroups: ['system:authenticated'] },
    ],
  };
  const files = addCredentials(graph, {
    name: 'idle-policy',
    secret: 'planeyard-idle-policy',
    needs: [namespace],
    content: () => ({ texts: { 'audit-policy.json': JSON.stringify(policy) } }),
  });
  return {
    needs: [files],
    flags: (use) => ({
      'audit-policy-file': use(files).file('audit-policy.json'),
      'audit-log-path': '/dev/null',
      // In megabytes. At this size the log would be rotated, which is to rename it.
      'audit-log-maxsize': '2000000000',
    }),
  };
}

/** Users' requests since one API server started. */
export interface Counts {
  begun: number;
  ended: number;
}

export async function countsOf(
  plane: KubeClient,
  { address, dial }: Route,
  signal: AbortSignal,
): Promise<Counts> {
  const client = new KubeClient(
    { ...plane.connection, server: httpsUrl(address), dial },
    { limits: TENANT_LIMITS },
  );
  try {
    return await withDeadline('/metrics', { signal, timeoutMs: ANSWER_TIMEOUT_MS }, async (stop) =>
      countsIn(await client.stream({ path: '/metrics', signal: stop })),
    );
  } finally {
    client.close();
  }
}

/** Metrics are sorted by name, so the rest, which is megabytes, is not read. */
export async function countsIn(metrics: AsyncIterable<Buffer>): Promise<Counts> {
  let text = '';
  for await (const chunk of metrics) {
    const isPast = /^apiserver_[b-z]/m.test(chunk.toString());
    text += chunk.toString();
    if (isPast || text.length > TENANT_LIMITS.replyBytes) break;
  }
  const valueOf = (name: string): string | undefined =>
    new RegExp(`^apiserver_audit_${name} (.+)\n`, 'm').exec(text)?.[1];
  const ended = valueOf('event_total');
  // This very request is one that the policy passes over.
  if (ended === undefined || valueOf('level_total.level="None".') === undefined)
    throw new Error('its metrics lack apiserver_audit_event_total or apiserver_audit_level_total');
  return { begun: Number(valueOf('level_total.level="Metadata".') ?? 0), ended: Number(ended) };
}

interface Tie extends ReasonToStayAwake {
  path: string;
  /** Of the objects that count. All do when unset. */
  names?: RegExp;
  labelSelector?: string;
}

const HAS_MEMBERS = { reason: 'HasMembers', message: 'it has members, which it must go on managing' };

/** Any plane can be made a hub or a member from outside, so its type does not tell. */
const TIES: Tie[] = [
  { ...HAS_MEMBERS, path: '/apis/cluster.karmada.io/v1alpha1/clusters' },
  { ...HAS_MEMBERS, path: `/apis/${MANAGED_CLUSTER.apiVersion}/managedclusters` },
  {
    reason: 'IsMember',
    message: 'it is a member of a Karmada hub, which would mark it as unreachable',
    path: '/api/v1/namespaces/karmada-cluster/serviceaccounts',
    names: /^karmada-(?!impersonator$)/,
  },
  {
    reason: 'IsMember',
    message: 'it is a member of an OCM hub, which would mark it as unreachable',
    path: '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings',
    names: /^open-cluster-management:.+-work:(agent|execution)/,
  },
  {
    reason: 'HasWorkers',
    message: 'it has nodes, which need their API server',
    path: '/api/v1/nodes',
    labelSelector: `!${SIMULATED_LABEL}`,
  },
];

/** What depends on the plane though it may ask nothing for a while. */
export async function reasonToStayAwake(
  client: KubeClient,
  features: Feature[],
  signal: AbortSignal,
): Promise<ReasonToStayAwake | undefined> {
  const limits = { signal, timeoutMs: ANSWER_TIMEOUT_MS };
  const holds = async ({
    path,
    names,
    labelSelector,
    ...reason
  }: Tie): Promise<ReasonToStayAwake | undefined> => {
    const list = await client
      .request<{ items: KubeObject[] | null }>({
        path,
        query: { labelSelector, limit: names ? undefined : 1 },
        ...limits,
      })
      .catch((error: unknown) => (isApiError(error, 404) ? undefined : Promise.reject(error)));
    return list?.items?.some(({ metadata }) => names?.test(metadata.name) ?? true) ? reason : undefined;
  };
  const reasons = await Promise.all([
    ...features.map(async (feature) => feature.staysAwake?.(client, limits)),
    ...TIES.map(holds),
  ]);
  return reasons.find(Boolean);
}
