import * as z from 'zod';
import { digestOf } from '../../../base/digest.ts';
import { toYaml } from '../../../base/yaml.ts';
import { Waiting } from '../../../engine/errors.ts';
import { asJson, Fact } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import { keyOf } from '../../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { addComponent, addService, RESTARTED_AT } from '../../../parts/components.ts';
import { addCredentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Roots } from '../../../parts/roots.ts';
import { certificatesIn } from '../../../pki/certificates.ts';
import { bindHost, port } from '../../../runtime/component.ts';
import { serverIdentity } from '../../kubernetes/certificates.ts';
import { asSystem } from './access.ts';
import type { Hub } from './components.ts';
import { CLUSTER, type Cluster, SYSTEM_LABELS } from './kinds.ts';
import { componentsOf, estimatorProgram, KARMADA_NAMESPACE } from './spec.ts';

// What a hub does for its members, whoever has joined them.

/** By the UID of each Cluster, a digest of the address and credentials with which the programs that run have met it. */
export const CONNECTIONS = new Fact('karmada.connections', asJson(z.record(z.string(), z.string())));
/** These keep their first connection to a member until they end, and go on calling it Ready when that is dead. */
const KEEP_CONNECTIONS = ['controller-manager', 'metrics-adapter', 'search'];

const ESTIMATOR_PORT = 10352;
const MOST_ESTIMATORS = 200;

export interface Reachable {
  name: string;
  kubeconfig: string;
}

function kubeconfigOf({ spec }: Cluster, { token, caBundle = '' }: Record<string, string>): string {
  // In an order that no stage of a rotation changes.
  const ca = certificatesIn(caBundle)
    .map((cert) => `${cert.trimEnd()}\n`)
    .sort()
    .join('');
  const trust = spec.insecureSkipTLSVerification
    ? { 'insecure-skip-tls-verify': true }
    : { 'certificate-authority-data': btoa(ca) };
  const name = 'member';
  return toYaml({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: spec.apiEndpoint, 'proxy-url': spec.proxyURL, ...trust } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
}

export const connectionDigestOf = (cluster: Cluster, credentials: Record<string, string>): string =>
  digestOf(kubeconfigOf(cluster, credentials)).slice(0, 12);

/** Restarts the programs that would go on with a member's old address, CA or token. Returns those that the hub has credentials for. */
export function addMembers(hub: Hub, clusterApi: Part): Part<Reachable[]> {
  return hub.graph.add({
    name: 'members',
    summary: "a restart of the programs that watch members, when a member's address or credentials change",
    needs: [hub.api, clusterApi],
    async converge(context) {
      const { plane } = context.use(hub.api);
      // Not the Clusters, whose status changes all the time.
      const labelled = await plane.watchAll<Secret>(
        secretRef('', ''),
        (it) => it,
        Object.entries(SYSTEM_LABELS).flat().join('='),
      );
      const secrets = new Map(labelled.map((it) => [keyOf(it.metadata), it]));
      const members: Reachable[] = [];
      const now: Record<string, string> = {};
      for (const cluster of await plane.client.list<Cluster>(CLUSTER, { signal: context.signal })) {
        const {
          metadata: { name, uid = '', deletionTimestamp },
          spec: { secretRef: source, apiEndpoint },
        } = cluster;
        if (!source?.name || !apiEndpoint || deletionTimestamp) continue;
        const texts = textOfSecret(
          secrets.get(keyOf(source)) ??
            (await plane.client.get<Secret>(secretRef(source.namespace, source.name))),
        );
        if (!texts.token) continue;
        members.push({ name, kubeconfig: kubeconfigOf(cluster, texts) });
        now[uid] = connectionDigestOf(cluster, texts);
      }
      const before = CONNECTIONS.get(context) ?? {};
      const hasChanged = Object.entries(now).some(([uid, digest]) => (before[uid] ?? digest) !== digest);
      const stale = componentsOf(hub.spec).filter((it) => hasChanged && KEEP_CONNECTIONS.includes(it));
      await Promise.all([
        CONNECTIONS.set(context, members.length > 0 ? now : undefined),
        ...stale.map((it) => RESTARTED_AT.of(hub.workload(it).name).set(context, new Date())),
      ]);
      // So that no status is Ready with connections that the programs do not have yet.
      if (stale.length > 0)
        throw new Waiting('Restarting', "restarts controllers, since a member's connection has changed");
      return members;
    },
  });
}

/** A member that is down is no fault of the hub's, so they count towards a condition of their own. */
export function addEstimators(hub: Hub, members: Part<Reachable[]>): void {
  const { api, roots, karmadaVersion } = hub;
  hub.graph.add({
    name: 'estimators',
    summary: 'a scheduler estimator for each member',
    condition: 'EstimatorsReady',
    needs: [members, api, roots, karmadaVersion],
    converge({ use, notice }) {
      if (use(members).length > MOST_ESTIMATORS)
        notice({
          type: 'Unsupported',
          reason: 'TooManyMembers',
          message: `Only the first ${MOST_ESTIMATORS} members get an estimator.`,
        });
      return {
        members: use(members).slice(0, MOST_ESTIMATORS),
        roots: use(roots),
        version: use(karmadaVersion),
      };
    },
    expand(graph, { members: all, ...shared }) {
      for (const member of all) addEstimator(graph, hub, member, shared);
    },
  });
}

function addEstimator(
  graph: PlaneGraph,
  hub: Hub,
  { name: member, kubeconfig }: Reachable,
  { roots, version }: { roots: Roots; version: string },
): void {
  const prefix = hub.workload('scheduler').name.replace(/scheduler$/, 'estimator');
  const readable = `${prefix}-${member}`;
  const name =
    readable.length <= 52 ? readable : `${readable.slice(0, 43)}-${digestOf(readable).slice(0, 8)}`;
  const shape = {
    name,
    selector: { app: name },
    ports: { grpc: ESTIMATOR_PORT, health: 10351, metrics: 8080 },
    replicas: 1,
  };
  const address = addService(graph, `${member}-address`, [], {
    name,
    component: shape,
    ports: [{ name: 'grpc', port: ESTIMATOR_PORT, target: 'grpc' }],
  });
  const config = addCredentials(graph, {
    name: `${member}-config`,
    secret: `${name}-config`,
    needs: [address],
    content: (use) => ({
      texts: { kubeconfig, 'ca.crt': roots.text('ca.crt') },
      leaves: { tls: serverIdentity(roots, hub.leaves, 'karmada-scheduler-estimator', use(address).names) },
    }),
  });
  // The scheduler finds it by this Service.
  addObjects(graph, {
    name: `${member}-service`,
    summary: "the estimator's Service, inside the plane",
    target: PLANE,
    needs: [address],
    objects(use) {
      const { host, port: targetPort } = use(address).internal;
      const metadata = { namespace: KARMADA_NAMESPACE, name: `karmada-scheduler-estimator-${member}` };
      const spec = {
        type: 'ExternalName',
        externalName: host,
        ports: [{ port: ESTIMATOR_PORT, targetPort }],
      };
      return [asSystem({ apiVersion: 'v1', kind: 'Service', metadata, spec })];
    },
  });
  addComponent(graph, {
    name: member,
    summary: `karmada-scheduler-estimator for ${member}`,
    needs: [config],
    inputs: hub.inputs,
    component: ({ use }) => ({
      ...shape,
      program: estimatorProgram(hub.spec, version),
      flags: {
        kubeconfig: use(config).file('kubeconfig'),
        'cluster-name': member,
        'server-port': port('grpc'),
        'grpc-auth-cert-file': use(config).file('tls.crt'),
        'grpc-auth-key-file': use(config).file('tls.key'),
        'grpc-client-ca-file': use(config).file('ca.crt'),
        'health-probe-bind-address': [bindHost, ':', port('health')],
        'metrics-bind-address': [bindHost, ':', port('metrics')],
      },
      probe: { scheme: 'http', port: 'health', path: '/healthz', livenessPath: '/healthz' },
      stopGraceSeconds: 2,
    }),
  });
}
