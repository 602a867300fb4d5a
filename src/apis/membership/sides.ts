import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import { factsOf } from '../../engine/facts.ts';
import { currentCondition, isReady, type Managed, type ManagedStatus } from '../../engine/managed.ts';
import { type Connection, parseServer } from '../../kube/connection.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { describeRef, type ObjectRef, refOf } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { ANSWER_TIMEOUT_MS } from '../../parts/checks.ts';
import { CONNECTIONS } from '../../plane/features/karmada/members.ts';
import { KUBECONFIG_KEY } from '../../plane/features/karmada/spec.ts';
import { MANAGED_CLUSTER } from '../../plane/features/ocm/kinds.ts';
import { CONTROL_PLANE } from '../control-plane/names.ts';
import { KARMADA } from '../karmada/names.ts';
import { CLUSTER_MANAGER, type Deployed, kubeconfigOf, type KubeconfigRef } from '../ocm/names.ts';
import { addressForPods, caFor, hubCa } from './addresses.ts';
import type { MembershipEnvironment, SideName } from './environment.ts';
import type { Address, Hub, Member, Side } from './link.ts';
import type { Membership } from './membership-schema.ts';
import { clusterNameOf, hubRefOf, typedAs } from './names.ts';
import { uidOf } from './objects.ts';
import { awaitsTrust } from './rotation.ts';

/** What is read of a ControlPlane, a Karmada or a ClusterManager. */
export interface SideResource extends Managed {
  spec?: {
    type?: string;
    sleep?: boolean;
    dataRetention?: string;
    privateRegistry?: { registry: string };
    hostCluster?: { secretRef?: { name?: string } };
  };
  status?: ManagedStatus & {
    url?: string;
    versions?: Record<string, string>;
    karmadaVersion?: string;
    rotation?: { stage?: string };
    secretRef?: { namespace: string; name: string; inClusterKey?: string };
  };
}

export const runsElsewhere = (hub: SideResource): boolean => Boolean(hub.spec?.hostCluster?.secretRef?.name);

/** An admin's kubeconfig, with the address that the host's own pods or processes use. Undefined for the host itself. */
function sourceOf(resource: SideResource): KubeconfigRef | undefined {
  if (resource.kind === CLUSTER_MANAGER.kind) return kubeconfigOf(resource as Deployed);
  const { namespace = '', name, inClusterKey: key = KUBECONFIG_KEY } = resource.status?.secretRef ?? {};
  if (!name) throw notReady(resource);
  return { namespace: resource.metadata.namespace ?? namespace, name, key };
}

export function notReady(resource: SideResource): Waiting {
  const cause = currentCondition(resource, 'Ready')?.message;
  return new Waiting('NotReady', `waits for ${typedAs(refOf(resource))}${cause ? `: ${cause}` : ''}`);
}

/** A Membership's hub and member, as one reconcile finds them. Each is asked once. */
export class Sides {
  private readonly asked: { hub?: Promise<Hub>; member?: Promise<Member> } = {};

  constructor(
    private readonly env: MembershipEnvironment,
    private readonly membership: Membership,
  ) {}

  hubResource(): Promise<SideResource | undefined> {
    return this.watch(hubRefOf(this.membership.spec));
  }

  async plane(): Promise<SideResource | undefined> {
    const { name } = this.membership.spec.member;
    return name === undefined ? undefined : this.watch({ ...CONTROL_PLANE, name });
  }

  /** These two throw unless it answers. */
  hub(): Promise<Hub> {
    return (this.asked.hub ??= this.openHub());
  }

  member(): Promise<Member> {
    return (this.asked.member ??= this.openMember());
  }

  private async watch(ref: ObjectRef): Promise<SideResource | undefined> {
    const { hostTarget } = this.env;
    return (await hostTarget.client.discovery.serves(ref)) ? hostTarget.watch<SideResource>(ref) : undefined;
  }

  private async connectionIn({ namespace, name, key }: KubeconfigRef): Promise<Connection> {
    const ref = secretRef(namespace, name);
    const texts = textOfSecret(await this.env.hostTarget.watch<Secret>(ref));
    if (!texts[key])
      throw new Waiting(
        'KubeconfigMissing',
        `waits for ${describeRef(ref)} with a kubeconfig in its key "${key}"`,
      );
    try {
      return connectionFromSecret(texts[key], `key "${key}" of ${describeRef(ref)}`, texts);
    } catch (error) {
      throw new Stalled('KubeconfigRefused', messageOf(error), { cause: error });
    }
  }

  /** Its watches would go on dialling. */
  private requireAwake(side: SideName, resource: SideResource | undefined, ref: ObjectRef): SideResource {
    if (resource && !resource.spec?.sleep) return resource;
    this.env.disconnect(side);
    if (!resource) throw new Waiting('Missing', `waits for ${describeRef(ref)} to be created`);
    throw new Waiting('Asleep', `${ref.name} is asleep. Wake it with: planeyard wake ${typedAs(ref)}`);
  }

  private async uidOf(name: SideName, side: Side, resource?: SideResource): Promise<string> {
    try {
      return await uidOf(side.client, ANSWER_TIMEOUT_MS);
    } catch (error) {
      // New watches need not wait out the back-off of these.
      this.env.disconnect(name);
      if (resource && !isReady(resource)) throw notReady(resource);
      throw new Waiting(
        'NoAnswer',
        `the ${name} does not answer at ${side.client.connection.server}: ${messageOf(error)}`,
      );
    }
  }

  private async openHub(): Promise<Hub> {
    const { env } = this;
    const ref = hubRefOf(this.membership.spec);
    const resource = this.requireAwake('hub', await this.hubResource(), ref);
    const source = sourceOf(resource);
    const isHost = !source || resource.spec?.type === 'host';
    const side = isHost ? env.host : env.connect('hub', await this.connectionIn(source));
    const { client } = side;
    await this.uidOf('hub', side, resource);

    const { id, url, versions, karmadaVersion } = resource.status ?? {};
    const project = resource.kind === KARMADA.kind || resource.spec?.type === 'karmada' ? 'karmada' : 'ocm';
    if (id === undefined) throw notReady(resource);
    if (project === 'ocm' && !(await client.discovery.serves(MANAGED_CLUSTER)))
      throw await this.notAHub(resource);
    const { server, tlsServerName } = client.connection;
    const own: Address = { server, tlsServerName, ca: await hubCa(client) };
    return {
      ...side,
      id,
      project,
      label: typedAs(ref),
      version: versions?.[project] ?? karmadaVersion?.replace(/^v/, ''),
      inside: isHost && env.runtime.cluster ? await addressForPods(client) : own,
      outside: isHost && env.runtime.cluster ? undefined : { ...own, server: url ?? server },
      requireStartedWith(uid, connection) {
        if (!isReady(resource) && !awaitsTrust(resource))
          throw new Waiting('HubNotReady', notReady(resource).message);
        if ((CONNECTIONS.get(factsOf(resource))?.[uid] ?? connection) !== connection)
          throw new Waiting(
            'HubNotReady',
            "waits for the hub's controllers to restart with its new connection",
          );
      },
    };
  }

  /** A plane is Ready before the ClusterManager that its hook has made. */
  private async notAHub(resource: SideResource): Promise<Error> {
    if (!isReady(resource)) return notReady(resource);
    const { client } = this.env.host;
    const own = resource.status?.secretRef;
    const managers = (await client.discovery.serves(CLUSTER_MANAGER))
      ? await client.list<SideResource>(CLUSTER_MANAGER)
      : [];
    const manager = managers.find(
      (it) => sourceOf(it)?.namespace === own?.namespace && sourceOf(it)?.name === own?.name,
    );
    if (manager) return notReady(manager);
    return new Stalled(
      'NotAHub',
      `${resource.metadata.name} is not a hub. Make one with: planeyard create NAME --type karmada, or --type ocm`,
    );
  }

  private async openMember(): Promise<Member> {
    const { env, membership } = this;
    const { name = '', kubeconfigSecretRef, server } = membership.spec.member;
    const plane = kubeconfigSecretRef
      ? undefined
      : this.requireAwake('member', await this.plane(), { ...CONTROL_PLANE, name });
    const source = (plane && sourceOf(plane)) ?? {
      namespace: '',
      name: '',
      key: 'kubeconfig',
      ...kubeconfigSecretRef,
    };
    const connection = await this.connectionIn(source).catch((error: unknown) => {
      if (membership.metadata.deletionTimestamp && env.lastMember) return env.lastMember;
      throw error;
    });
    const side = env.connect('member', (env.lastMember = connection));
    const uid = await this.uidOf('member', side, plane);
    const hub = await this.hubResource();
    // A hub on another cluster comes in as users do.
    const other = server ?? (hub && runsElsewhere(hub) ? plane?.status?.url : undefined);
    const { tlsServerName } = connection;
    const address = {
      server: parseServer(other ?? connection.server).url,
      ca: await caFor(side.client),
      tlsServerName,
    };
    return {
      ...side,
      name: clusterNameOf(membership) ?? '',
      uid,
      plane,
      address,
      secret: other ? undefined : source,
    };
  }
}
