import type { Klusterlet } from '../../../apis/ocm/klusterlet-schema.ts';
import { KLUSTERLET } from '../../../apis/ocm/names.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { connectionFromSecret, renderKubeconfig } from '../../../kube/kubeconfig.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { BOOTSTRAP_SECRET, DEFAULT_AGENT_NAMESPACE } from '../../../plane/features/ocm/kinds.ts';
import { imagesOfRelease } from '../../../plane/features/ocm/programs.ts';
import { caFor } from '../access.ts';
import { obtainToken } from '../common.ts';
import type { Hub } from '../hub.ts';
import type { Member } from '../member.ts';
import type { HubAddress } from './bootstrap.ts';
import { adminAccess, findKlusterlet, HUB_LABEL, namespaceRef, provideNamespace } from './objects.ts';

/** Where a member's Klusterlet is, or will be. */
export interface Agents {
  detached: boolean;
  /** The cluster that holds it and runs the agents. */
  client: KubeClient;
  name: string;
  namespace: string;
  existing?: Klusterlet;
}

/** A plane that is deleted takes its Klusterlet along, which should not then wait long for it. */
const PLANE_GRACE_PERIOD = '30s';

export async function placeAgents(hub: Hub, member: Member, mode: string | undefined): Promise<Agents> {
  const [inHost, inMember] = await Promise.all(
    [hub.host, member].map(({ client }) => findKlusterlet(client, hub, member.name)),
  );
  const existing = inMember ?? inHost;
  const was = existing?.spec?.deployOption?.mode;
  if (existing?.metadata.deletionTimestamp)
    throw new Error(
      `The earlier Klusterlet ${existing.metadata.name} is being deleted. Join again when it has gone.`,
    );
  if (was && mode && (was === 'Default') !== (mode === 'Default')) {
    throw new Error(
      `${member.name} has joined in the mode ${was}, which cannot change. First run: planeyard unjoin ${member.name} --from ${hub.label}`,
    );
  }
  const servesItself = await member.client.discovery.serves(KLUSTERLET);
  if ((was ?? mode ?? (!member.plane && servesItself ? 'Default' : 'Detached')) !== 'Default') {
    const { client } = hub.host;
    if (!(await client.discovery.serves(KLUSTERLET)))
      throw new Error("The host's operator does not serve Klusterlets. Add ocm to its --controllers.");
    const name = existing?.metadata.name ?? (await freeName(hub, member.name));
    return { detached: true, client, name, namespace: name, existing };
  }
  if (!servesItself) {
    throw new Error(
      `The mode Default needs an operator in ${member.name} that serves Klusterlets. Install one there with planeyard init --controllers ocm, or use --mode Detached.`,
    );
  }
  const name = 'klusterlet';
  if (!existing && (await member.client.get({ ...KLUSTERLET, name })))
    throw new Error(
      `${member.name} has a Klusterlet "${name}" for another hub. Delete that, or use --mode Detached.`,
    );
  return { detached: false, client: member.client, name, namespace: DEFAULT_AGENT_NAMESPACE, existing };
}

/** The name is also that of the agents' namespace, all of whose Secrets they can read, so it must be a new one. */
async function freeName(hub: Hub, member: string): Promise<string> {
  const { client } = hub.host;
  // A host that is the hub is about to get the member's own namespace, for its ManifestWorks.
  const names = [
    ...(hub.client === client ? [] : [member]),
    `${member.slice(0, 46)}-${hub.resource.status?.id}`,
  ];
  for (const name of names) {
    const taken = await Promise.all([client.get({ ...KLUSTERLET, name }), client.get(namespaceRef(name))]);
    if (!taken.some(Boolean)) return name;
  }
  throw new Error(
    `The host has a Klusterlet or a namespace of each name that the agents could have: ${names.join(', ')}.`,
  );
}

function kubeconfigSecret(
  namespace: string,
  name: string,
  content: HubAddress & { token: string },
): Manifest {
  const kubeconfig = renderKubeconfig({
    ...content,
    names: { cluster: 'hub', user: 'agent', context: 'default' },
  });
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name },
    data: dataOfSecret({ kubeconfig }),
  };
}

/** The Klusterlet comes first: it is what a second `join`, or an `unjoin`, finds the rest by. */
export async function installAgents(
  hub: Hub,
  member: Member,
  agents: Agents,
  { ownServer, signal }: { ownServer: boolean; signal: AbortSignal },
): Promise<void> {
  const { client, name, namespace, detached, existing } = agents;
  const write = { force: true, signal };
  const { plane } = member;
  const { inClusterKey: key, ...source } = plane?.status?.secretRef ?? {};
  const usesPlanesSecret = existing
    ? existing.spec?.deployOption?.kubeconfigSecretRef !== undefined
    : detached && plane !== undefined && !ownServer;
  if (usesPlanesSecret && ownServer)
    throw new Error(`${member.name} has joined at its own address. To use --server, unjoin it first.`);
  if (!existing) {
    const { apiVersion, kind, metadata } = (detached && plane) || {};
    const ownerReferences = metadata && [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    const { registration, work } = imagesOfRelease(
      hub.resource.status?.versions?.ocm?.match(/^\d+\.\d+\.\d+$/)?.[0],
    );
    const deployOption = {
      mode: detached ? 'Detached' : 'Default',
      ...(usesPlanesSecret && {
        kubeconfigSecretRef: { ...source, key },
        deletionGracePeriod: PLANE_GRACE_PERIOD,
      }),
    };
    const klusterlet = {
      ...KLUSTERLET,
      metadata: { name, labels: { [HUB_LABEL]: hub.resource.status?.id ?? '' }, ownerReferences },
      spec: {
        clusterName: member.name,
        deployOption,
        registrationImagePullSpec: registration,
        workImagePullSpec: work,
        // A lone pod would report a work's status only once a minute.
        workConfiguration: { statusSyncInterval: '10s' },
      },
    };
    await client.create(klusterlet as Manifest, { signal });
  }
  await provideNamespace(client, namespace);
  if (!detached || usesPlanesSecret) return;
  // The user's own credentials may run a program, and are not ours to store.
  const { account, rights } = adminAccess(hub);
  const [entries] = await Promise.all([
    obtainToken(member.client, account, signal),
    member.client.apply(rights, write),
  ]);
  const ca = (await caFor(member.client)) || (entries['ca.crt'] ?? '');
  const { tlsServerName } = member.client.connection;
  const access = { server: member.server, ca, tlsServerName, token: entries.token ?? '' };
  await client.apply(kubeconfigSecret(namespace, 'external-managed-kubeconfig', access), write);
}

/** Whether the agents were given another address or CA before, so that they will register anew. */
export async function hubHasMoved(
  { client, namespace }: Agents,
  { server, ca }: HubAddress,
): Promise<boolean> {
  const { kubeconfig } = textOfSecret(await client.get<Secret>(secretRef(namespace, BOOTSTRAP_SECRET)));
  try {
    const earlier = connectionFromSecret(kubeconfig ?? '', BOOTSTRAP_SECRET);
    return earlier.server !== server || (earlier.ca ?? '') !== ca;
  } catch {
    return false;
  }
}

export async function giveBootstrap(
  { client, namespace }: Agents,
  content: HubAddress & { token: string },
): Promise<void> {
  await client.apply(kubeconfigSecret(namespace, BOOTSTRAP_SECRET, content), { force: true });
}
