import { sameJson } from '../../../base/digest.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import { isApiError } from '../../../kube/api-error.ts';
import { connectionFromSecret, renderKubeconfig } from '../../../kube/kubeconfig.ts';
import { type Manifest, refOf } from '../../../kube/objects.ts';
import { binding, clusterRole } from '../../../kube/rbac.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import {
  BOOTSTRAP_SECRET,
  DEFAULT_AGENT_NAMESPACE,
  MADE_ANNOTATION,
} from '../../../plane/features/ocm/kinds.ts';
import { imagesOfRelease } from '../../../plane/features/ocm/programs.ts';
import type { Klusterlet } from '../../ocm/klusterlet-schema.ts';
import { KLUSTERLET } from '../../ocm/names.ts';
import type { Address, Link, Side } from '../link.ts';
import { accountWithToken, keep, keepToken, namespaceRef, remove, together } from '../objects.ts';

/** On a Klusterlet: the id of the hub that it was made for. */
const HUB_LABEL = 'planeyard.dev/hub';
/** A plane that is deleted takes its Klusterlet along, which should not then wait long for it. */
const PLANE_GRACE_PERIOD = '30s';
/** The agent renews it, and gets a new token to ask with if it could not. */
const CERTIFICATE_SECONDS = 7 * 24 * 3600;

/** Where a member's Klusterlet is, or will be. */
export interface Agents {
  detached: boolean;
  /** The cluster that holds it and runs the agents. */
  side: Side;
  name: string;
  namespace: string;
  existing?: Klusterlet;
}

/** The one that was made in this cluster, for this member of this hub. */
export async function findKlusterlet(
  { client }: Side,
  hubId: string,
  name: string,
): Promise<Klusterlet | undefined> {
  if (!(await client.discovery.serves(KLUSTERLET))) return undefined;
  const ofHub = await client.list<Klusterlet>(KLUSTERLET, { labelSelector: `${HUB_LABEL}=${hubId}` });
  return ofHub.find(({ spec }) => spec?.clusterName === name);
}

/** One that is there already is not marked as ours, and so is never deleted. */
export async function provideNamespace({ client }: Side, name: string): Promise<void> {
  const stored = await client.get(namespaceRef(name));
  if (stored?.metadata.deletionTimestamp)
    throw new Waiting('Terminating', `waits for the earlier Namespace ${name} to go`);
  if (stored) return;
  const metadata = { name, annotations: { [MADE_ANNOTATION]: 'true' } };
  await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata }).catch((error: unknown) => {
    if (!isApiError(error, 409)) throw error;
  });
}

/** In a member with no kubeconfig in the host: the account through which the host's operator installs Detached agents. */
export function adminAccess(hubId: string): { account: [Manifest, Manifest]; rights: Manifest } {
  const metadata = { namespace: 'kube-system', name: `planeyard-klusterlet-${hubId}` };
  return {
    account: accountWithToken(metadata),
    rights: binding(metadata.name, clusterRole('cluster-admin', []), { kind: 'ServiceAccount', ...metadata }),
  };
}

export async function placeAgents(link: Link): Promise<Agents> {
  const {
    host,
    hub,
    member,
    spec: { mode },
  } = link;
  const inHost = await findKlusterlet(host, hub.id, member.name);
  // Asking a member for a kind that it lacks takes a discovery each time.
  const existing = inHost ?? (await findKlusterlet(member, hub.id, member.name));
  const was = existing?.spec?.deployOption?.mode;
  if (existing?.metadata.deletionTimestamp)
    throw new Waiting('Leaving', `waits for the earlier Klusterlet ${existing.metadata.name} to go`);
  if (was && mode && (was === 'Default') !== (mode === 'Default')) {
    throw new Stalled(
      'OtherMode',
      `${member.name} has joined in the mode ${was}, which cannot change. First run: planeyard unjoin ${member.name} --from ${hub.label}`,
    );
  }
  const servesItself = (): Promise<boolean> => member.client.discovery.serves(KLUSTERLET);
  if ((was ?? mode ?? (!member.plane && (await servesItself()) ? 'Default' : 'Detached')) !== 'Default') {
    if (!(await host.client.discovery.serves(KLUSTERLET)))
      throw new Stalled(
        'NoKlusterlets',
        "The host's operator does not serve Klusterlets. Add ocm to its --controllers.",
      );
    const name = existing?.metadata.name ?? (await freeName(link));
    return { detached: true, side: host, name, namespace: name, existing };
  }
  if (!(await servesItself())) {
    throw new Stalled(
      'NoKlusterlets',
      `The mode Default needs an operator in ${member.name} that serves Klusterlets. Install planeyard there with --controllers ocm, or use the mode Detached.`,
    );
  }
  const name = 'klusterlet';
  if (!existing && (await member.client.get({ ...KLUSTERLET, name })))
    throw new Stalled(
      'NameTaken',
      `${member.name} has a Klusterlet "${name}" for another hub. Delete that, or use the mode Detached.`,
    );
  return { detached: false, side: member, name, namespace: DEFAULT_AGENT_NAMESPACE, existing };
}

/** The name is also that of the agents' namespace, all of whose Secrets they can read, so it must be a new one. */
async function freeName({ host: { client }, hub, member }: Link): Promise<string> {
  // A host that is the hub is about to get the member's own namespace, for its ManifestWorks.
  const names = [...(hub.client === client ? [] : [member.name]), `${member.name.slice(0, 46)}-${hub.id}`];
  for (const name of names) {
    const taken = await Promise.all([client.get({ ...KLUSTERLET, name }), client.get(namespaceRef(name))]);
    if (!taken.some(Boolean)) return name;
    if (name === names.at(-1) && taken.some((it) => it?.metadata.deletionTimestamp))
      throw new Waiting('Leaving', `waits for the earlier agents' Namespace ${name} to go`);
  }
  throw new Stalled(
    'NameTaken',
    `The host has a Klusterlet or a namespace of each name that the agents could have: ${names.join(', ')}.`,
  );
}

function kubeconfigSecret(namespace: string, name: string, content: Address & { token: string }): Manifest {
  const names = { cluster: 'hub', user: 'agent', context: 'default' };
  return secretOf(namespace, name, { kubeconfig: renderKubeconfig({ ...content, names }) });
}

/** The Klusterlet comes first: it is what the rest is found by. */
export async function keepAgents(
  { hub, member }: Link,
  { side, name, namespace, detached, existing }: Agents,
): Promise<void> {
  const source = detached ? member.secret : undefined;
  if (existing && !sameJson(existing.spec?.deployOption?.kubeconfigSecretRef, source)) {
    // That field cannot change. The workloads stay while there is no Klusterlet.
    await remove(side, refOf(existing));
    throw new Waiting('Leaving', `Klusterlet ${name} is made again, for the member's other address`);
  }
  if (!existing) {
    const { apiVersion, kind, metadata } = (detached && member.plane) || {};
    const ownerReferences = metadata && [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    const { registration, work } = imagesOfRelease(hub.version?.match(/^\d+\.\d+\.\d+$/)?.[0]);
    const klusterlet = {
      ...KLUSTERLET,
      metadata: { name, labels: { [HUB_LABEL]: hub.id }, ownerReferences },
      spec: {
        clusterName: member.name,
        deployOption: {
          mode: detached ? 'Detached' : 'Default',
          kubeconfigSecretRef: source,
          deletionGracePeriod: source && member.plane && PLANE_GRACE_PERIOD,
        },
        registrationImagePullSpec: registration,
        workImagePullSpec: work,
        registrationConfiguration: { clientCertExpirationSeconds: CERTIFICATE_SECONDS },
        // A lone pod would report a work's status only once a minute.
        workConfiguration: { statusSyncInterval: '10s' },
      },
    };
    await side.client.create(klusterlet as Manifest);
  }
  await provideNamespace(side, namespace);
  if (!detached) return;
  if (!source) {
    // The user's own credentials may run a program, and are not ours to store.
    const { account, rights } = adminAccess(hub.id);
    const [{ token = '', 'ca.crt': ownCa = '' }] = await together(
      keepToken(member, account),
      keep(member, rights),
    );
    const { server, ca, tlsServerName } = member.address;
    await keep(
      side,
      kubeconfigSecret(namespace, 'external-managed-kubeconfig', {
        server,
        ca: ca || ownCa,
        tlsServerName,
        token,
      }),
    );
  }
}

/** What the agents were last given to reach the hub with. */
export async function storedBootstrap({
  side,
  namespace,
}: Agents): Promise<{ server: string; ca?: string; token?: string } | undefined> {
  const { kubeconfig = '' } = textOfSecret(
    await side.client.get<Secret>(secretRef(namespace, BOOTSTRAP_SECRET)),
  );
  try {
    return connectionFromSecret(kubeconfig, BOOTSTRAP_SECRET);
  } catch {
    return undefined;
  }
}

export async function giveBootstrap(
  { side, namespace }: Agents,
  content: Address & { token: string },
): Promise<void> {
  await keep(side, kubeconfigSecret(namespace, BOOTSTRAP_SECRET, content));
}
