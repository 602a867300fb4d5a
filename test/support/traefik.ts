import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { ADMIN_KUBECONFIG } from './cluster.ts';

const PROGRAM = `${process.env.RC_TOOLS}-traefik/bin/traefik`;

/** With no schema, which is enough for a controller to watch. */
export function storedKind({ apiVersion, kind }: { apiVersion: string; kind: string }, withStatus = false) {
  const [group, version] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`
    .replace(/cys$/, 'cies')
    .replace(/xys$/, 'xies')
    .replace(/sss$/, 'sses');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const subresources = withStatus ? { status: {} } : undefined;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      annotations: { 'api-approved.kubernetes.io': 'unapproved, a test' },
    },
    spec: {
      group,
      scope: kind.endsWith('Class') ? 'Cluster' : 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources }],
    },
  };
}

/** Traefik serves nothing until it has listed each of these. */
export const TRAEFIK_CRDS = Object.entries({
  'traefik.io/v1alpha1':
    'IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP ServersTransport ServersTransportTCP TLSOption TLSStore TraefikService',
  'gateway.networking.k8s.io/v1': 'GatewayClass Gateway HTTPRoute GRPCRoute TLSRoute BackendTLSPolicy',
  'gateway.networking.k8s.io/v1beta1': 'ReferenceGrant',
}).flatMap(([apiVersion, kinds]) => kinds.split(' ').map((kind) => storedKind({ apiVersion, kind }, true)));

/** On the node, in the cluster's own network, with TLS on as its chart has it. Returns the way to stop it. */
export function startTraefik(address: string, port: number): () => Promise<unknown> {
  const args = [
    '--global.checkNewVersion=false',
    '--global.sendAnonymousUsage=false',
    `--entryPoints.websecure.address=:${port}`,
    '--entryPoints.websecure.http.tls=true',
    '--providers.providersThrottleDuration=100ms',
    `--providers.kubernetesIngress.ingressEndpoint.ip=${address}`,
    `--providers.kubernetesIngressNGINX.publishStatusAddress=${address}`,
    '--providers.kubernetesCRD=true',
    `--providers.kubernetesGateway.statusAddress.ip=${address}`,
  ];
  const log = openSync(join(process.env.RC_DIR!, 'logs/traefik.log'), 'a');
  const child = spawn(PROGRAM, args, { env: { KUBECONFIG: ADMIN_KUBECONFIG }, stdio: ['ignore', log, log] });
  closeSync(log);
  const ended = once(child, 'exit');
  return () => {
    child.kill('SIGKILL');
    return ended;
  };
}
