import { hostPort } from '../../../base/address.ts';
import type { Part, Use } from '../../../engine/graph.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import type { Manifest, ObjectRef } from '../../../kube/objects.ts';
import { addComponent, addService, type ComponentInputs } from '../../../parts/components.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { port } from '../../../runtime/component.ts';
import type { Endpoint } from '../../../runtime/contract.ts';
import type { Cluster } from './clusters.ts';
import { gatesFlag, HUB_GATES } from './feature-gates.ts';
import { type HubSpec, namesOf, type Webhook } from './hub-spec.ts';
import type { Identity } from './identities.ts';
import { ocmProgram } from './programs.ts';
import { CLUSTER_GROUP, WORK_GROUP } from './rights.ts';
import { addServingCertificate, inClusterAs, REQUESTS, type Signer, tlsFlags } from './serving.ts';

const SERVING_PORT = 9443;
const HEALTH_PORT = 8000;
const METRICS_PORT = 8080;

export interface WebhookServer {
  running: Part;
  /** On its pod. */
  port: number;
  /** What `clientConfig` uses. */
  needs: Part[];
  /** How the hub's API server calls one of its paths. */
  clientConfig(use: Use, path: string): object;
}

export interface WebhookFoundation {
  inputs?: ComponentInputs;
  hub: Cluster;
  namespace: Part;
  /** The name of that namespace, in the host. */
  home: string;
  signer: Part<Signer>;
  identity: Part<Identity>;
}

export function addWebhookServer(
  graph: PlaneGraph,
  spec: HubSpec,
  webhook: Webhook,
  foundation: WebhookFoundation,
): WebhookServer {
  const { signer, identity } = foundation;
  const { upstreamPods } = spec;
  const { address, bind = {}, port: askedPort } = spec.webhooks?.[webhook] ?? {};
  const { port: https = SERVING_PORT, healthProbePort = HEALTH_PORT } = bind;
  const { metricsPort = upstreamPods ? METRICS_PORT : 0 } = bind;
  const givenPort = askedPort ?? (upstreamPods ? https : SERVING_PORT);
  // A process gets a free port for its health, which takes nothing from anyone.
  const portOnly = upstreamPods && healthProbePort <= 0;
  const settings = spec.components?.[`${webhook}-webhook`];
  const component = {
    ...namesOf(spec, `${webhook}-webhook`),
    ports: {
      https,
      ...(portOnly ? {} : { health: healthProbePort }),
      ...(metricsPort > 0 ? { metrics: metricsPort } : {}),
    },
    replicas: settings?.replicas ?? upstreamPods?.replicas ?? 1,
  };
  const endpoint = addService(graph, `${webhook}-webhook-address`, [foundation.namespace], {
    name: `cluster-manager-${webhook}-webhook`,
    component,
    ports: [
      { name: upstreamPods ? 'webhook' : 'https', port: address ? SERVING_PORT : givenPort, target: 'https' },
    ],
  });
  const certificate = addServingCertificate(graph, {
    name: `${webhook}-webhook-certificate`,
    secret: `${webhook}-webhook-serving-cert`,
    signer,
    needs: [endpoint],
    names: (use) => [...use(endpoint).names, ...(address ? [address] : [])],
  });
  const running = addComponent(graph, {
    name: `${webhook}-webhook`,
    summary: `${webhook} webhook-server`,
    needs: [certificate, identity],
    settings,
    inputs: foundation.inputs,
    component: ({ use }) => ({
      ...component,
      program: ocmProgram(webhook, spec.images),
      subcommand: ['webhook-server'],
      flags: {
        kubeconfig: use(identity).kubeconfig,
        certdir: {
          ref: 'folder',
          files: [use(certificate).file('tls.crt'), use(certificate).file('tls.key')],
        },
        port: port('https'),
        'health-probe-port': portOnly ? '0' : port('health'),
        'metrics-port': metricsPort > 0 ? port('metrics') : '0',
        'feature-gates': webhook === 'addon' ? undefined : gatesFlag(HUB_GATES[webhook], spec.gates),
        ...tlsFlags(spec.tls),
      },
      probe: portOnly
        ? { scheme: 'https', port: 'https', path: '/', portOnly }
        : { scheme: 'http', port: 'health', path: '/readyz', livenessPath: '/healthz' },
      // Two pods cannot have one port of their node.
      exclusive: bind.hostNetwork,
      requests: REQUESTS,
      inCluster: inClusterAs(use(identity)),
      pod: { ...(settings?.pod ?? spec.pod), hostNetwork: bind.hostNetwork || undefined },
    }),
  });

  const route = ({ internal, inClusterDns, spec: service }: Endpoint, path: string): object =>
    // A cluster's own API server seldom uses the cluster's DNS.
    foundation.hub.name === HOST && inClusterDns
      ? { service: { namespace: foundation.home, name: service.name, port: internal.port, path } }
      : { url: `https://${hostPort(address ? { host: address, port: givenPort } : internal)}${path}` };
  return {
    running,
    port: https,
    needs: [endpoint, signer],
    clientConfig: (use, path) => ({
      ...route(use(endpoint), path),
      caBundle: Buffer.from(use(signer).authority.trusted).toString('base64'),
    }),
  };
}

const ADMISSION = [
  { server: 'registration', verb: 'mutate', group: CLUSTER_GROUP, version: 'v1', kind: 'managedcluster' },
  { server: 'registration', verb: 'validate', group: CLUSTER_GROUP, version: 'v1', kind: 'managedcluster' },
  {
    server: 'registration',
    verb: 'validate',
    group: CLUSTER_GROUP,
    version: 'v1beta2',
    kind: 'managedclustersetbinding',
  },
  { server: 'work', verb: 'validate', group: WORK_GROUP, version: 'v1', kind: 'manifestwork' },
] as const;

function refOfConfiguration({ verb, group, kind }: (typeof ADMISSION)[number]): ObjectRef {
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${verb === 'mutate' ? 'Mutating' : 'Validating'}WebhookConfiguration`,
    name: `${kind}${verb.slice(0, -1)}ors.admission.${group}`,
  };
}

export const WEBHOOK_CONFIGURATIONS = ADMISSION.map(refOfConfiguration);

export function webhookConfigurations(use: Use, servers: Record<Webhook, WebhookServer>): Manifest[] {
  return ADMISSION.map((entry) => {
    const { server, verb, group, version, kind } = entry;
    const { name, ...type } = refOfConfiguration(entry);
    const path = `/${verb}-${group.replaceAll('.', '-')}-${version}-${kind}`;
    return {
      ...type,
      metadata: { name },
      webhooks: [
        {
          name,
          clientConfig: servers[server].clientConfig(use, path),
          rules: [
            {
              operations: ['CREATE', 'UPDATE'],
              apiGroups: [group],
              apiVersions: [version],
              resources: [`${kind}s`],
            },
          ],
          failurePolicy: 'Fail',
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
          timeoutSeconds: 10,
        },
      ],
    };
  });
}
