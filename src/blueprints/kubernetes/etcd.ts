import { httpsUrl } from '../../base/address.ts';
import { Stalled } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { KubeClient } from '../../kube/client.ts';
import { addComponent, addService } from '../../parts/components.ts';
import { addCredentials, type Credentials, type Identity } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Roots } from '../../parts/roots.ts';
import { bindHost, dataVersionFact, type Flags, port, type Storage } from '../../runtime/component.ts';
import type { Endpoint, Running } from '../../runtime/contract.ts';
import { etcdProgram } from './programs.ts';
import { type ComponentSpec, type LeafPolicy, userFlags, type Workload } from './spec.ts';
import type { Store } from './store.ts';

export interface EtcdSpec extends ComponentSpec {
  volume?: Storage['volume'];
  serverNames?: string[];
  peerNames?: string[];
}

export interface EtcdDefinition {
  spec: EtcdSpec;
  workload: Workload;
  services: { client: string; peers: string };
  secret: string;
  leaves: LeafPolicy;
  /** Puts the CA's key in the Secret too, for an API whose users expect it there. No component mounts it. */
  keepsAuthorityKey?: boolean;
  /** Keeps a member that is out of space in service, for reads and for the deletions that make room. */
  readyWhenFull?: boolean;
  /** The common names of its clients, by the stem of their keys in the Secret. */
  clients: Record<string, string>;
  namespace: Part;
  /** Must have the authority `etcd-ca`. */
  roots: Part<Roots>;
}

export interface Etcd extends Store {
  endpoint: Part<Endpoint>;
  /** The client port of each member, ready or not. */
  members: Part<Endpoint>;
  credentials: Part<Credentials>;
  running: Part<Running>;
}

const MEMBERS_FACT = 'etcd.members';
const PLAIN_PEERS_FACT = 'etcd.plainPeers';
const REPORTED_VERSION_FACT = 'etcd.reportedVersion';
const PORTS = { client: 2379, server: 2380, metrics: 2381 };

// A lone member has nobody to disagree with, and would only wait out the usual election timeout at each start.
const LONE_MEMBER_TIMING = { 'heartbeat-interval': '20', 'election-timeout': '100' };

/** An etcd of one or more members, with mutual TLS between clients and peers alike. */
export function addEtcd(graph: PlaneGraph, definition: EtcdDefinition): Etcd {
  const { spec, workload, services, leaves, roots, namespace } = definition;
  const replicas = spec.replicas ?? 1;
  const component = { ...workload, ports: PORTS, replicas };
  const clientPort = { name: 'client', port: PORTS.client, target: 'client' };
  const endpoint = addService(graph, 'etcd-address', [namespace], {
    name: services.client,
    component: { ...component, stateful: true },
    ports: [clientPort],
  });
  const peers = addService(graph, 'etcd-peer-addresses', [namespace], {
    name: services.peers,
    component: { ...component, stateful: true },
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
          'etcd-ca.crt': authority.cert,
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

  const membership = graph.add({
    name: 'etcd-members',
    summary: 'the number of members that the data was written with',
    async converge(context) {
      // Admission keeps the number from changing, but not from differing in a plane that takes up retained data.
      const recorded = context.recall(MEMBERS_FACT) ?? String(replicas);
      if (recorded !== String(replicas)) {
        throw new Stalled(
          'MembersChanged',
          `its data is that of ${recorded} etcd members, and ${replicas} would form a second store. Set dataRetention: Retain, delete this, and create it again with ${recorded}.`,
        );
      }
      if (context.recall(PLAIN_PEERS_FACT)) {
        const message =
          "etcd's members talk to each other without TLS, as they did before it was taken over. Keep other pods from their port 2380.";
        context.notice({ type: 'PlainEtcdPeers', reason: 'TakenOver', message });
      }
      await context.remember(MEMBERS_FACT, recorded);
    },
  });
  const running = addComponent(graph, {
    name: 'etcd',
    summary: `etcd, ${replicas} ${replicas === 1 ? 'member' : 'members'}`,
    needs: [credentials, membership],
    component: ({ use, recall }) => ({
      ...component,
      program: etcdProgram(recall(dataVersionFact(workload.name))),
      flags: {
        ...memberFlags(use(credentials)),
        ...(replicas === 1 && LONE_MEMBER_TIMING),
        ...(recall(PLAIN_PEERS_FACT) && { 'listen-peer-urls': ['http://', bindHost, ':', port('server')] }),
        ...userFlags(spec),
      },
      // 3.4 has no /readyz.
      probe: {
        scheme: 'http',
        port: 'metrics',
        path: definition.readyWhenFull ? '/health?exclude=NOSPACE' : '/health',
      },
      storage: { service: services.peers, volume: spec.volume },
      pod: spec.pod,
    }),
  });

  return {
    endpoint,
    members: peers,
    credentials,
    running,
    version: addVersionQuery(graph, { endpoint, credentials, running }),
    needs: [endpoint, credentials],
    forgetful: spec.volume !== undefined && 'emptyDir' in spec.volume,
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

/**
 * The facts for an etcd that is taken over from an operator that gave its peers no TLS. Their addresses are in the
 * data, so members that were replaced one by one with TLS would lose each other.
 */
export function factsOfPlainEtcd(members: number): Record<string, string> {
  return { [MEMBERS_FACT]: String(members), ...(members > 1 && { [PLAIN_PEERS_FACT]: 'true' }) };
}

/** An image's tag is only a claim. The answer is kept until another program is rolled out. */
function addVersionQuery(
  graph: PlaneGraph,
  { endpoint, credentials, running }: Pick<Etcd, 'endpoint' | 'credentials' | 'running'>,
): Part<string> {
  return graph.add({
    name: 'etcd-version',
    summary: 'the version that etcd gives',
    needs: [endpoint, credentials, running],
    async converge(context) {
      const { use, env, signal } = context;
      const { revision } = use(running);
      const [askedOf, answer] = context.recall(REPORTED_VERSION_FACT)?.split(' ') ?? [];
      if (askedOf === revision && answer) return answer;
      const { address, dial } = await env.runtime.route(use(endpoint));
      const files = use(credentials);
      const tls = {
        ca: files.text('etcd-ca.crt'),
        cert: files.text('etcd-server.crt'),
        key: files.text('etcd-server.key'),
      };
      const client = new KubeClient({ server: httpsUrl(address), dial, tlsServerName: 'localhost', ...tls });
      try {
        const { etcdserver } = await client.request<{ etcdserver: string }>({
          path: '/version',
          timeoutMs: 5000,
          signal,
        });
        await context.remember(REPORTED_VERSION_FACT, `${revision} ${etcdserver}`);
        return etcdserver;
      } finally {
        client.close();
      }
    },
  });
}

function memberFlags(files: Credentials): Flags {
  return {
    name: { ref: 'memberName' },
    'data-dir': { ref: 'dataFolder' },
    logger: 'zap',
    'initial-cluster': { ref: 'memberList', port: 'server' },
    'listen-client-urls': ['https://', bindHost, ':', port('client')],
    'advertise-client-urls': { ref: 'memberUrl', port: 'client' },
    'listen-peer-urls': ['https://', bindHost, ':', port('server')],
    'initial-advertise-peer-urls': { ref: 'memberUrl', port: 'server' },
    // A probe has no client certificate. This listener serves health and metrics, and no keys.
    'listen-metrics-urls': ['http://', bindHost, ':', port('metrics')],
    'enable-grpc-gateway': 'false',
    'snapshot-count': '10000',
    'client-cert-auth': 'true',
    'trusted-ca-file': files.file('etcd-ca.crt'),
    'cert-file': files.file('etcd-server.crt'),
    'key-file': files.file('etcd-server.key'),
    'peer-client-cert-auth': 'true',
    // Clients' certificates come from the same CA, and a peer can read every key.
    'peer-cert-allowed-cn': 'etcd-peer',
    'peer-trusted-ca-file': files.file('etcd-ca.crt'),
    'peer-cert-file': files.file('etcd-peer.crt'),
    'peer-key-file': files.file('etcd-peer.key'),
  };
}
