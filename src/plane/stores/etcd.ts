import { httpsUrl } from '../../base/address.ts';
import type { FactReader } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import { EtcdClient } from '../../etcd/etcd-client.ts';
import type { ClientTls, GrpcServer } from '../../etcd/grpc.ts';
import { Membership } from '../../etcd/membership.ts';
import { addComponent, type ComponentInputs } from '../../parts/components.ts';
import { addCredentials, type Credentials, type Identity } from '../../parts/credentials.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { Operation, type OperationContext } from '../../parts/operation.ts';
import type { Roots } from '../../parts/roots.ts';
import { memberName } from '../../runtime/component.ts';
import type { Endpoint, ServiceSpec } from '../../runtime/contract.ts';
import { ownKeyspace } from '../operations/backups/keyspace.ts';
import type { LeafPolicy } from '../spec.ts';
import {
  askedQuota,
  DAMAGED_DATA_ERROR,
  etcdComponent,
  type EtcdShape,
  type EtcdSpec,
  IS_FULL,
  PLAIN_PEERS,
  PORTS,
  recordQuota,
} from './etcd-component.ts';
import { changeMembers, MEMBER_CHANGE, MEMBERS, runningSize, settledSize } from './etcd-members.ts';
import { addUpkeep } from './etcd-upkeep.ts';
import { addVersionQuery, type EtcdParts } from './etcd-version.ts';
import { largerVolumeCommand, type Resizable } from './space.ts';
import type { Store } from './store.ts';

export type { EtcdSpec };

export interface EtcdDefinition extends EtcdShape {
  /** Its resource, as a command names it. */
  label: string;
  /** Whether `planeyard restore` takes that name. */
  restorable?: boolean;
  secret: string;
  leaves: LeafPolicy;
  inputs: ComponentInputs;
  /** Puts the CA's key in the Secret too, for an API whose users expect it there. No component mounts it. */
  keepsAuthorityKey?: boolean;
  /** The common names of its clients, by the stem of their keys in the Secret. */
  clients: Record<string, string>;
  namespace: Part;
  /** Must have the authority `etcd-ca`. */
  roots: Part<Roots>;
}

export interface Etcd extends Store, Pick<EtcdParts, 'endpoint'> {
  /** The client port of each member, ready or not. */
  members: Part<Endpoint>;
  running: Part;
}

/** An etcd of one or more members, with mutual TLS between clients and peers alike. */
export function addEtcd(graph: PlaneGraph, definition: EtcdDefinition): Etcd {
  const { spec, services, leaves, roots } = definition;
  const replicas = spec.replicas ?? 1;
  const clientPort = { name: 'client', port: PORTS.client, target: 'client' };
  const endpoint = addAddress(graph, 'etcd-address', definition, {
    name: services.client,
    ports: [clientPort],
  });
  const peers = addAddress(graph, 'etcd-peer-addresses', definition, {
    name: services.peers,
    ports: [clientPort, { name: 'server', port: PORTS.server, target: 'server' }],
    members: true,
  });

  const credentials = addCredentials(graph, {
    name: 'etcd-certificates',
    secret: definition.secret,
    needs: [roots, endpoint, peers],
    content(use) {
      const authority = use(roots).authority('etcd-ca');
      const identity = (commonName: string, names?: string[]): Identity => ({
        authority,
        ...leaves,
        commonName,
        usages: names ? ['server', 'client'] : ['client'],
        names,
      });
      const serverNames = ['localhost', '127.0.0.1', ...use(endpoint).names, ...use(peers).names];
      return {
        texts: {
          'etcd-ca.crt': authority.trusted,
          ...(definition.keepsAuthorityKey && { 'etcd-ca.key': authority.key }),
        },
        leaves: {
          'etcd-server': identity('etcd-server', [...serverNames, ...(spec.serverNames ?? [])]),
          'etcd-peer': identity('etcd-peer', [...use(peers).names, ...(spec.peerNames ?? [])]),
          ...Object.fromEntries(
            Object.entries(definition.clients).map(([stem, name]) => [stem, identity(name)]),
          ),
        },
      };
    },
  });

  // It does not throw, since the members must be run while they change. The part after them says how it stands.
  const memberChange = new Operation('member change', (context) => MEMBER_CHANGE.get(context) !== undefined);
  const changing = memberChange.addStep(graph, {
    name: 'etcd-member-change',
    summary: 'adding or removing an etcd member, when the replicas change',
    needs: [credentials, peers],
    converge: (context) =>
      changeEtcdMembers(context, definition, context.use(credentials), context.use(peers)).then(
        () => undefined,
        (problem: unknown) => ({ problem }),
      ),
  });
  const running = addComponent(graph, {
    name: 'etcd',
    summary: `etcd, ${replicas} ${replicas === 1 ? 'member' : 'members'}`,
    needs: [credentials, changing],
    settings: spec,
    inputs: definition.inputs,
    component: (context) => etcdComponent(context, definition, context.use(credentials)),
    mendCrash: (message, context) => mendCrash(message, resizableOf(context, definition), mendOf(definition)),
    onRolledOut: (context) => recordQuota(context, askedQuota(spec)),
  });
  graph.add({
    name: 'etcd-members',
    summary: `${replicas} voting ${replicas === 1 ? 'member' : 'members'}`,
    needs: [changing],
    converge(context) {
      if (PLAIN_PEERS.get(context)) {
        const message =
          "etcd's members talk to each other without TLS, as they did before it was taken over. Keep other pods from their port 2380.";
        context.notice({ type: 'PlainEtcdPeers', reason: 'TakenOver', message });
      }
      const outcome = context.use(changing);
      if (outcome) throw outcome.problem;
    },
  });

  // A DataStore looks after its etcd itself, be that ours or another's.
  const upkeep = definition.tenants
    ? undefined
    : addUpkeep(graph, {
        needs: [credentials, peers],
        connect: (context) => connect(context, definition, context.use(credentials), context.use(peers)),
        resizable: (context) => resizableOf(context, definition),
        mend: mendOf(definition),
      });

  return {
    upkeep,
    endpoint,
    members: peers,
    running,
    credentials,
    version: addVersionQuery(graph, { endpoint, credentials, running }),
    needs: [endpoint, credentials],
    keyspace: ownKeyspace({ endpoint, members: peers, credentials, running, quota: askedQuota(spec) }),
    ephemeral: spec.volume !== undefined && 'emptyDir' in spec.volume,
    // An API server waits 20 s for its store.
    overlaps: [running],
    flags: (use, client) => ({
      'etcd-servers': use(endpoint).servers.map(httpsUrl).join(','),
      'etcd-cafile': use(credentials).file('etcd-ca.crt'),
      'etcd-certfile': use(credentials).file(`${client}.crt`),
      'etcd-keyfile': use(credentials).file(`${client}.key`),
    }),
  };
}

/** A member has its address and its name in the certificates before it joins, and clients are told of it after. */
function addAddress(
  graph: PlaneGraph,
  name: string,
  { spec: { replicas: wanted = 1 }, workload, namespace }: EtcdDefinition,
  service: Omit<ServiceSpec, 'component'>,
): Part<Endpoint> {
  return graph.add({
    name,
    summary: `a stable address for ${workload.name}`,
    needs: [namespace],
    dryRun: true,
    async converge(context) {
      const settled = settledSize(context, wanted);
      const replicas = Math.max(wanted, settled, runningSize(context, wanted));
      const component = { ...workload, ports: PORTS, replicas, stateful: true };
      // Reads, and the deletions that make room, must still reach a full store.
      const servesUnready = service.members ? undefined : IS_FULL.get(context);
      const endpoint = await context.env.runtime.serve(context, { ...service, component, servesUnready });
      return {
        ...endpoint,
        servers: endpoint.servers.slice(0, service.members ? replicas : Math.min(wanted, settled)),
      };
    },
  });
}

export function resizableOf(
  { env }: PlaneContext,
  { label, spec }: Pick<EtcdDefinition, 'label' | 'spec'>,
): Resizable {
  return { label, quota: askedQuota(spec), volume: spec.volume, onPods: env.runtime.cluster !== undefined };
}

function mendOf({ label, restorable }: EtcdDefinition): string {
  return restorable
    ? `Go back to the last backup with: planeyard restore ${label} --from latest`
    : 'Put back a copy of its data.';
}

function mendCrash(message: string, store: Resizable, mend: string): string | undefined {
  if (DAMAGED_DATA_ERROR.test(message)) return `Its data is damaged. ${mend}`;
  const command = message.includes('no space left on device') && largerVolumeCommand(store);
  return command ? `Its volume is full. Grow it with: ${command}` : undefined;
}

function serverOf({ env }: PlaneContext, peers: Endpoint, member: number): GrpcServer {
  return {
    name: memberName(peers.spec.component.name, member),
    locate: () => env.runtime.route(peers, member),
    tlsServerName: 'localhost',
  };
}

function operatorTls({ clients }: EtcdDefinition, files: Credentials): ClientTls {
  // Only a store that has a root user has authentication on.
  const user = 'root' in clients ? 'root' : 'etcd-server';
  return { ca: files.text('etcd-ca.crt'), cert: files.text(`${user}.crt`), key: files.text(`${user}.key`) };
}

/** A member that joins or leaves counts as away, since it may have started a cluster of its own. */
function connect(
  context: PlaneContext,
  definition: EtcdDefinition,
  files: Credentials,
  peers: Endpoint,
): EtcdClient {
  const changing = MEMBER_CHANGE.get(context)?.member;
  const servers = Array.from(
    { length: runningSize(context, definition.spec.replicas ?? 1) },
    (_, member) => ({
      ...serverOf(context, peers, member),
      ...(member === changing && { locate: () => Promise.reject(new Error('it is joining or leaving')) }),
    }),
  );
  return new EtcdClient(servers, operatorTls(definition, files));
}

function changeEtcdMembers(
  context: OperationContext,
  definition: EtcdDefinition,
  files: Credentials,
  peers: Endpoint,
): Promise<void> {
  const { spec } = definition;
  const { runtime } = context.env;
  const server = (member: number): GrpcServer => serverOf(context, peers, member);
  return changeMembers({
    scope: context,
    wanted: spec.replicas ?? 1,
    refusal: whyMembersStay(context, spec),
    members: runtime.members(context, etcdComponent(context, definition, files)),
    open({ size, member }) {
      const staying = [...Array(size).keys()].filter((other) => other !== member);
      return new Membership(staying.map(server), server(member), operatorTls(definition, files));
    },
  });
}

function whyMembersStay(facts: FactReader, { volume }: EtcdSpec): string | undefined {
  if (PLAIN_PEERS.get(facts)) return 'its members were taken over without TLS, and no other can join them.';
  if (volume && 'hostPath' in volume)
    return "a member's data in a hostPath cannot be discarded when it leaves.";
  return undefined;
}

/**
 * The facts for an etcd that is taken over from an operator that gave its peers no TLS. Their addresses are in the
 * data, so members that were replaced one by one with TLS would lose each other.
 */
export function factsOfPlainEtcd(members: number): Record<string, string> {
  return { ...MEMBERS.entry(members), ...(members > 1 && PLAIN_PEERS.entry(true)) };
}
