import { conditionOf, holds } from '../../kube/conditions.ts';
import { type KubeObject, type Manifest, type ObjectRef, refOf } from '../../kube/objects.ts';
import { binding, clusterRole, rule } from '../../kube/rbac.ts';
import { dataOfSecret, secretRef } from '../../kube/secrets.ts';
import { until } from '../../kube/until.ts';
import type { Call } from '../call.ts';
import { caFor, checkHandover } from './access.ts';
import { accountWithToken, idOf, obtainToken, report } from './common.ts';
import type { Hub } from './hub.ts';
import type { Member } from './member.ts';

// Push mode, with the objects and names of `karmadactl join`, so that either tool can undo the other's work.

const NAMESPACE = 'karmada-cluster';
const IMPERSONATOR = 'karmada-impersonator';
export const CLUSTER = { apiVersion: 'cluster.karmada.io/v1alpha1', kind: 'Cluster' };
const SERVICE_ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };
const labels = { 'karmada.io/system': 'true' };
const namespaceObject: Manifest = {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: NAMESPACE, labels },
};

type Cluster = KubeObject & { spec: { id?: string; syncMode?: string } };

export function checkMemberName(name: string): void {
  if (!/^[a-z0-9]([-a-z0-9]{0,46}[a-z0-9])?$/.test(name)) {
    throw new Error(
      `"${name}" cannot be a member's name, which is 1 to 48 lower-case letters, digits and dashes, with no dash at either end.`,
    );
  }
  // Its account or Secret would have the name of the one that impersonates users on a member.
  if (/(^|-)impersonator$/.test(name))
    throw new Error(`"${name}" cannot be a member's name, which must not end in "impersonator".`);
}

const account = (name: string): [Manifest, Manifest] =>
  accountWithToken({ namespace: NAMESPACE, name, labels });

function rights(member: string): Manifest[] {
  const name = `karmada-controller-manager:karmada-${member}`;
  const everything = clusterRole(
    name,
    [rule('*', ['*'], ['*']), { nonResourceURLs: ['*'], verbs: ['get'] }],
    labels,
  );
  return [
    everything,
    binding(name, everything, { kind: 'ServiceAccount', namespace: NAMESPACE, name: `karmada-${member}` }),
  ];
}

export async function joinKarmada(call: Call, hub: Hub, member: Member): Promise<void> {
  const { signal } = call;
  const { name } = member;
  const write = { force: true, signal };
  const [id, hubId, clusters] = await Promise.all([
    idOf(member),
    idOf(hub),
    hub.client.list<Cluster>(CLUSTER, { signal }),
  ]);
  if (id === hubId) throw new Error(`${hub.label} cannot be a member of itself.`);
  for (const { metadata, spec } of clusters) {
    const [sameName, sameCluster] = [metadata.name === name, spec.id === id];
    if (sameCluster && !sameName)
      throw new Error(`This cluster is already a member of ${hub.label}, as ${metadata.name}.`);
    if (sameName && (!sameCluster || spec.syncMode !== 'Push' || metadata.deletionTimestamp)) {
      throw new Error(
        `${hub.label} has another member named ${name}. Remove it with: planeyard unjoin ${name} --from ${hub.label} --force`,
      );
    }
  }

  const { insecure, hasOwnProxy, proxyUrl } = member.client.connection;
  const caBundle = await caFor(member.client);
  if (member.atContextAddress)
    await checkHandover(call, member.client, {
      to: 'Karmada',
      dropped: ['tls-server-name'],
      ca: caBundle,
      flag: '--server',
    });

  report(call, name, 'waits for its service-account tokens');
  await Promise.all([member.client.apply(namespaceObject, write), hub.client.apply(namespaceObject, write)]);
  const [own, impersonator] = await Promise.all([
    obtainToken(member.client, account(`karmada-${name}`), signal),
    obtainToken(member.client, account(IMPERSONATOR), signal),
    ...rights(name).map((object) => member.client.apply(object, write)),
  ]);

  const secrets: Record<string, Record<string, string>> = {
    [name]: { caBundle: caBundle || (own['ca.crt'] ?? ''), token: own.token ?? '' },
    [`${name}-impersonator`]: { token: impersonator.token ?? '' },
  };
  for (const [secret, texts] of Object.entries(secrets)) {
    await hub.client.apply(
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace: NAMESPACE, name: secret, labels },
        data: dataOfSecret(texts),
      },
      write,
    );
  }
  const spec = {
    syncMode: 'Push',
    id,
    apiEndpoint: member.server,
    // A null takes away what an earlier join set. As with karmadactl, this machine's HTTPS_PROXY is not the hub's.
    insecureSkipTLSVerification: (member.atContextAddress && insecure) || null,
    proxyURL: (member.atContextAddress && hasOwnProxy && proxyUrl) || null,
    secretRef: { namespace: NAMESPACE, name },
    impersonatorSecretRef: { namespace: NAMESPACE, name: `${name}-impersonator` },
  };
  const ref = { ...CLUSTER, name };
  if (clusters.some(({ metadata }) => metadata.name === name))
    await hub.client.patch(ref, { spec }, { signal });
  else await hub.client.create({ ...CLUSTER, metadata: { name }, spec }, { signal });

  const isReady = (cluster?: Cluster): true | undefined => {
    if (holds(cluster, 'Ready')) return true;
    const cause = conditionOf(cluster, 'Ready')?.message;
    report(
      call,
      name,
      `waits for the hub to reach it at ${member.server}${cause ? `: ${cause}. Name another address with --server` : ''}`,
    );
    return undefined;
  };
  await until(hub.client, ref, isReady, signal);
  call.endProgress(name);
}

/** With no member at hand, only the hub's side is removed. */
export async function unjoinKarmada(
  call: Call,
  hub: Hub,
  name: string,
  member: Member | undefined,
): Promise<void> {
  const { signal } = call;
  const ref: ObjectRef = { ...CLUSTER, name };
  const cluster = await hub.client.get<Cluster>(ref, { signal });
  const [ownAccount] = account(`karmada-${name}`);
  // The second half of an unjoin that was cut short can still be done.
  if (!cluster && !(await member?.client.get(refOf(ownAccount), { signal })))
    throw new Error(`${hub.label} has no member named ${name}.`);
  if (cluster && member && cluster.spec.id !== (await idOf(member))) {
    throw new Error(
      `The member ${name} of ${hub.label} is another cluster. Name that one with --context, or add --force to leave it as it is.`,
    );
  }

  // The hub needs its credentials until it has taken its workloads back.
  await hub.client.delete(ref, { signal });
  report(call, name, 'waits for the hub to withdraw what it propagated');
  await until(hub.client, ref, (current) => (current ? undefined : true), signal);
  for (const secret of [name, `${name}-impersonator`])
    await hub.client.delete(secretRef(NAMESPACE, secret), { signal });

  if (member) {
    for (const object of [...rights(name), ...account(`karmada-${name}`)].reverse())
      await member.client.delete(refOf(object), { signal });
    const accounts = await member.client.list(SERVICE_ACCOUNT, { namespace: NAMESPACE, signal });
    const servesAnotherHub = accounts.some(
      ({ metadata }) => !['default', IMPERSONATOR].includes(metadata.name),
    );
    if (!servesAnotherHub) {
      await member.client.delete(refOf(namespaceObject), { signal });
      report(call, name, `waits for its namespace ${NAMESPACE} to go`);
      await until(member.client, refOf(namespaceObject), (current) => (current ? undefined : true), signal);
    }
  }
  call.endProgress(name);
}
