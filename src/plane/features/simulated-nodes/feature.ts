import { readFile } from 'node:fs/promises';
import type { Program } from '../../../artifacts/program.ts';
import { httpsUrl } from '../../../base/address.ts';
import { digestOf } from '../../../base/digest.ts';
import { Waiting } from '../../../engine/errors.ts';
import { asFlag, Fact } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { ANSWER_TIMEOUT_MS, recheckLater } from '../../../parts/checks.ts';
import { addComponent, addService } from '../../../parts/components.ts';
import { addCredentials, Credentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { ComponentSpec } from '../../../parts/settings.ts';
import { bindHost, port } from '../../../runtime/component.ts';
import type { Endpoint } from '../../../runtime/contract.ts';
import {
  DRAINING_LABEL,
  SIMULATED_LABEL,
  type SimulatedNodes,
  type SimulatorSettings,
} from '../../../simulator/names.ts';
import type { KubeObject } from '../../../kube/objects.ts';
import type { Feature, Plane } from '../../feature.ts';
import { clientIdentity, FRONT_PROXY_CLIENT, serverIdentity } from '../../kubernetes/certificates.ts';
import {
  addMetricsApi,
  addSimulatorAccess,
  addStorageClass,
  METRICS_SERVICE,
  SIMULATOR_USER,
} from './objects.ts';
import { addWebhookWarning } from './webhooks.ts';

/** Set until the last simulated Node has gone, so that a plane whose spec drops them keeps its simulator that long. */
export const HAS_SIMULATED_NODES = new Fact('nodes.simulated', asFlag);

const NODE_VERSION = '24.11.1';
export const NODE_JS: Program = {
  name: 'node',
  version: NODE_VERSION,
  image: `docker.io/library/node:${NODE_VERSION}-slim`,
  pathInImage: '/usr/local/bin/node',
  runsPlaneyard: true,
};

const NAME = 'simulator';
const SHAPE = { name: NAME, selector: { app: NAME }, ports: { https: 10250 }, replicas: 1 };
const SCRIPT = 'simulator.mjs';
/** Beside planeyard's own bundle, or in `dist/` when that runs from source. */
const BUNDLE = new URL(
  import.meta.url.endsWith('.ts') ? '../../../../dist/simulator.js' : 'simulator.js',
  import.meta.url,
);

/** Beside real nodes, a pod must ask for one on which nothing runs. */
function keptApart({ taints = [], ...nodes }: SimulatedNodes): SimulatedNodes {
  const others = taints.filter(({ key }) => key !== SIMULATED_LABEL);
  return { ...nodes, taints: [...others, { key: SIMULATED_LABEL, effect: 'NoSchedule' }] };
}

/** Without `asked`, it only drains those that are left. */
export function simulatedNodes(
  asked: SimulatedNodes | undefined,
  settings: ComponentSpec,
  hasWorkers: boolean,
): Feature {
  const nodes = asked && hasWorkers ? keptApart(asked) : asked;
  return {
    images: [settings.pod?.image ?? NODE_JS.image],
    ownUsers: [SIMULATOR_USER],
    // At the default of 50, a thousand pods would wait 20 s.
    controllerArgs: { 'kube-scheduler': { 'kube-api-qps': '500', 'kube-api-burst': '1000' } },
    install(graph, plane) {
      const wanted = nodes ?? { count: 0, metrics: false };
      const endpoint = addService(graph, 'simulator-address', [plane.namespace], {
        name: plane.spec.layout.apiService.name === NAME ? `${NAME}-nodes` : NAME,
        component: SHAPE,
        ports: [{ name: 'https', port: 443, target: 'https' }],
      });
      addSimulatorAccess(graph, plane);
      const simulator = addSimulator(graph, plane, endpoint, { nodes: wanted, settings });
      if (nodes) addStorageClass(graph, plane, !hasWorkers);
      if (wanted.metrics !== false) addMetricsApi(graph, plane, endpoint, simulator);
      addDrainCheck(graph, plane, simulator, nodes !== undefined);
      addWebhookWarning(graph, plane);
    },
  };
}

/**
 * The program reaches its pod as a file, so that no image of ours is needed. A new release's takes the place of the one
 * that runs only with an edit or a restart, since an upgrade of planeyard restarts nothing.
 */
function addScript(
  graph: PlaneGraph,
  { namespace, inputs }: Plane,
  nodes: SimulatedNodes,
): Part<Credentials> {
  const secret = 'simulator-program';
  const occasion = digestOf([nodes, inputs.restart?.all, inputs.restart?.[NAME]]);
  return graph.add({
    name: secret,
    summary: `Secret ${secret}`,
    needs: [namespace],
    dryRun: () => new Credentials(secret, { [SCRIPT]: '' }),
    async converge(context) {
      const { targets, namespace: place } = context.env;
      const stored = textOfSecret(await targets.host.read<Secret>(secretRef(place, secret)));
      const isKept = stored.check === digestOf([occasion, stored[SCRIPT]]);
      const script = (isKept && stored[SCRIPT]) || (await readFile(BUNDLE, 'utf8'));
      const entries = { [SCRIPT]: script, check: digestOf([occasion, script]) };
      await targets.host.apply(context, secretOf(place, secret, entries));
      return new Credentials(secret, entries);
    },
  });
}

function addSimulator(
  graph: PlaneGraph,
  plane: Plane,
  endpoint: Part<Endpoint>,
  { nodes, settings }: { nodes: SimulatedNodes; settings: ComponentSpec },
): Part {
  const { roots, version, spec } = plane;
  const script = addScript(graph, plane, nodes);
  const config = addCredentials(graph, {
    name: 'simulator-config',
    secret: 'simulator-config',
    needs: [roots, endpoint, plane.endpoint, version],
    // Signing is done on one thread, and the store and the API server should not wait behind this.
    overlaps: plane.store.overlaps,
    content(use) {
      const simulator: SimulatorSettings = {
        nodes,
        kubernetesVersion: use(version),
        server: httpsUrl(use(plane.endpoint).internal),
        kubelet: use(endpoint).internal,
        frontProxy: FRONT_PROXY_CLIENT,
      };
      const names = [`${METRICS_SERVICE.name}.${METRICS_SERVICE.namespace}.svc`, ...use(endpoint).names];
      return {
        texts: {
          'config.json': JSON.stringify(simulator),
          'ca.crt': use(roots).text('ca.crt'),
          'front-proxy-ca.crt': use(roots).text('front-proxy-ca.crt'),
        },
        leaves: {
          client: clientIdentity(use(roots), spec.leaves, SIMULATOR_USER),
          serving: serverIdentity(use(roots), spec.leaves, NAME, names),
        },
      };
    },
  });
  const recorded = graph.add({
    name: 'simulator-record',
    summary: 'a record that it has simulated nodes',
    needs: [plane.namespace],
    converge: (context) => (nodes.count > 0 ? HAS_SIMULATED_NODES.set(context, true) : undefined),
  });
  return addComponent(graph, {
    name: NAME,
    summary: `the simulator, with ${nodes.count} ${nodes.count === 1 ? 'node' : 'nodes'}`,
    needs: [script, config, recorded],
    overlaps: [plane.apiServer],
    settings,
    inputs: plane.inputs,
    component({ use }) {
      const files = use(config);
      return {
        ...SHAPE,
        program: NODE_JS,
        containerName: NAME,
        subcommand: [use(script).file(SCRIPT)],
        flags: {
          config: files.file('config.json'),
          'ca-file': files.file('ca.crt'),
          'client-cert-file': files.file('client.crt'),
          'client-key-file': files.file('client.key'),
          'bind-address': bindHost,
          'secure-port': port('https'),
          'tls-cert-file': files.file('serving.crt'),
          'tls-private-key-file': files.file('serving.key'),
          'requestheader-client-ca-file': files.file('front-proxy-ca.crt'),
        },
        probe: { scheme: 'https', port: 'https', path: '/readyz', livenessPath: '/livez', askedEarly: true },
        exclusive: true,
        pod: settings.pod,
      };
    },
  });
}

/** A simulator is ready once it has marked the Nodes that are to go. */
function addDrainCheck(graph: PlaneGraph, { api }: Plane, simulator: Part, isWanted: boolean): void {
  const name = 'node-drain';
  graph.add({
    name,
    summary: 'the removal of simulated nodes that the spec no longer asks for',
    needs: [api, simulator],
    async converge(context) {
      const { items } = await context.use(api).plane.client.request<{ items: KubeObject[] }>({
        path: '/api/v1/nodes',
        query: { labelSelector: DRAINING_LABEL, limit: 1 },
        signal: context.signal,
        timeoutMs: ANSWER_TIMEOUT_MS,
      });
      const node = items[0]?.metadata.name;
      if (node) {
        recheckLater(context, name);
        throw new Waiting(
          'Draining',
          `drains ${node}. If its pods do not leave, see why with: kubectl describe node ${node}`,
        );
      }
      context.env.failedChecks.delete(name);
      if (!isWanted) await HAS_SIMULATED_NODES.clear(context);
    },
  });
}
