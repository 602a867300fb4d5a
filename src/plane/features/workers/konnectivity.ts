import type { Program } from '../../../artifacts/program.ts';
import { httpsUrl } from '../../../base/address.ts';
import { messageOf } from '../../../base/errors.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { holds } from '../../../kube/conditions.ts';
import { recheckLater } from '../../../parts/checks.ts';
import { addCredentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { bindHost, port } from '../../../runtime/component.ts';
import type { Endpoint } from '../../../runtime/contract.ts';
import type { Contribution, Foundation, Plane } from '../../feature.ts';
import { clientIdentity, serverIdentity } from '../../kubernetes/certificates.ts';
import { ACCOUNT_FOLDER, type Addon } from './addons.ts';
import type { Worker } from './census.ts';
import { bindingTo, SYSTEM } from './joining.ts';
import { minorNumberOf } from './names.ts';
import type { Workers } from './spec.ts';

// Each node's agent dials every API server's sidecar, and the API server's calls into the cluster go back that way.

const AGENT = 'konnectivity-agent';
const SERVER_USER = 'system:konnectivity-server';
/** Relative to the folder that the two share, since a socket's path has a limit of about 100 bytes. */
const SOCKET = 'konnectivity.sock';
const AGENT_PORT = 'konnectivity';
const ASK_TIMEOUT_MS = 2000;

export const KONNECTIVITY_PORTS = { [AGENT_PORT]: 8132 };
export const KONNECTIVITY_PRIVATE_PORTS = { 'konn-admin': 8133, 'konn-health': 8134 };

/** Upstream advises the minor that Kubernetes has. */
const releaseFor = (version: string): string => `0.${minorNumberOf(version)}.0`;
const imageOf = (name: string, version: string): string =>
  `registry.k8s.io/kas-network-proxy/${name}:v${releaseFor(version)}`;
export const agentImage = (version: string): string => imageOf('proxy-agent', version);

export function serverProgram({ konnectivity }: Workers, version: string): Program {
  const name = 'proxy-server';
  return {
    name,
    version: releaseFor(version),
    image: konnectivity?.image ?? imageOf(name, version),
    pathInImage: `/${name}`,
  };
}

export function addKonnectivityServer(
  graph: PlaneGraph,
  { roots, endpoint, version, spec }: Foundation,
  workers: Workers,
): Contribution {
  const egress = {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [
      { name: 'cluster', connection: { proxyProtocol: 'GRPC', transport: { uds: { udsName: SOCKET } } } },
    ],
  };
  const files = addCredentials(graph, {
    name: 'konnectivity-config',
    secret: 'konnectivity-config',
    needs: [roots, endpoint],
    content: (use) => ({
      texts: { 'egress.json': JSON.stringify(egress) },
      leaves: {
        serving: serverIdentity(use(roots), spec.leaves, 'konnectivity-server', [
          use(endpoint).external.host,
        ]),
      },
      kubeconfigs: {
        kubeconfig: {
          server: httpsUrl(use(endpoint).internal),
          identity: clientIdentity(use(roots), spec.leaves, SERVER_USER),
          names: { cluster: 'plane', user: 'konnectivity', context: 'konnectivity' },
        },
      },
    }),
  });
  return {
    needs: [files],
    sharesFolder: true,
    flags: (use) => ({ 'egress-selector-config-file': use(files).file('egress.json') }),
    sidecars: (use) => [
      {
        program: serverProgram(workers, use(version)),
        containerName: 'konnectivity-server',
        flags: {
          mode: 'grpc',
          'uds-name': SOCKET,
          'server-port': '0',
          'agent-bind-address': bindHost,
          'agent-port': port(AGENT_PORT),
          'admin-bind-address': '127.0.0.1',
          'admin-port': port('konn-admin'),
          'health-bind-address': '127.0.0.1',
          'health-port': port('konn-health'),
          'cluster-cert': use(files).file('serving.crt'),
          'cluster-key': use(files).file('serving.key'),
          // An agent dials until it has reached this many.
          'server-count': String(spec.apiServer?.replicas ?? 1),
          // A NAT forgets a silent connection long before the default of an hour.
          'keepalive-time': '1m',
          'agent-namespace': SYSTEM,
          'agent-service-account': AGENT,
          'authentication-audience': SERVER_USER,
          kubeconfig: use(files).file('kubeconfig'),
          ...workers.konnectivity?.config?.serverArgs,
        },
      },
    ],
  };
}

export function konnectivityAgent({ konnectivity: asked }: Workers, endpoint: Part<Endpoint>): Addon {
  const { agentArgs, hostNetwork } = asked?.config ?? {};
  return {
    name: AGENT,
    field: 'konnectivity',
    image: agentImage,
    ownImage: asked?.agentImage,
    needs: [endpoint],
    // The server has the agents' tokens reviewed.
    more: [bindingTo(SERVER_USER, 'system:auth-delegator', { kind: 'User', name: SERVER_USER })],
    pod(use) {
      const server = use(endpoint).otherPorts?.[AGENT_PORT]?.external;
      const flags = {
        'proxy-server-host': server?.host,
        'proxy-server-port': server?.port,
        'ca-cert': `${ACCOUNT_FOLDER}/ca.crt`,
        'service-account-token-path': `${ACCOUNT_FOLDER}/token`,
        // A new API server's sidecar is there before an old one goes.
        'sync-forever': true,
        // Until it notices a dead connection, it takes each new one to that server for a duplicate.
        'keepalive-time': '1m',
        'sync-interval-cap': '3s',
        ...agentArgs,
      };
      return {
        audience: SERVER_USER,
        container: {
          command: ['/proxy-agent', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)],
          resources: { requests: { cpu: '10m', memory: '32Mi' } },
          readinessProbe: { httpGet: { path: '/readyz', port: 8093 }, periodSeconds: 2 },
          securityContext: {
            runAsNonRoot: true,
            runAsUser: 65532,
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ['ALL'] },
          },
        },
        spec: {
          hostNetwork,
          // It only stops taking new calls when it is told to end, and would wait out the usual 30 s.
          terminationGracePeriodSeconds: 5,
          dnsPolicy: 'Default',
          priorityClassName: 'system-node-critical',
          tolerations: [{ operator: 'Exists' }],
        },
      };
    },
  };
}

/** An agent can be ready while its server refuses it, so this asks a kubelet through the tunnel. */
export function addTunnelCheck(graph: PlaneGraph, { api }: Plane, census: Part<Worker[]>): void {
  const name = 'konnectivity';
  graph.add({
    name,
    summary: 'a connected konnectivity agent',
    needs: [api, census],
    async converge(context) {
      const { use, signal } = context;
      const node = use(census).find((it) => holds(it, 'Ready'))?.metadata.name;
      const hasAgent =
        node !== undefined &&
        (await use(api)
          .plane.client.request({
            path: `/api/v1/nodes/${node}/proxy/healthz`,
            signal,
            timeoutMs: ASK_TIMEOUT_MS,
          })
          .then(
            () => true,
            (error: unknown) => !messageOf(error).includes('No agent available'),
          ));
      if (hasAgent) return void context.env.failedChecks.delete(name);
      if (node) recheckLater(context, name);
      const next = node
        ? `See: kubectl get pods -n ${SYSTEM} -l k8s-app=${AGENT}`
        : 'An agent needs a node that is Ready.';
      throw new Waiting(
        'NoAgent',
        `no agent is connected, so logs, exec and port-forward fail, and so do webhooks and aggregated APIs that run in the plane. ${next}`,
      );
    },
  });
}
