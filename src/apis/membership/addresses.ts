import { X509Certificate } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { TLSSocket } from 'node:tls';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { isPublicRoot } from '../../net/trust.ts';
import type { Address } from './link.ts';

// A join hands a cluster's address and CA to programs that run elsewhere.

export const PROBE = { path: '/version', timeoutMs: 10_000 };

export async function publicConfig(
  client: KubeClient,
  name: string,
): Promise<Record<string, string> | undefined> {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'kube-public', name };
  return (await client.get<KubeObject & { data?: Record<string, string> }>(ref))?.data;
}

/** The CA that the cluster gives its pods. A kubeconfig may reach it through a gateway that has another. */
async function clusterCa(client: KubeClient): Promise<string | undefined> {
  return (await publicConfig(client, 'kube-root-ca.crt'))?.['ca.crt'];
}

/** For a context with no CA, the root of this machine's that vouches for its server. */
async function systemRootOf(client: KubeClient): Promise<string | undefined> {
  if (client.connection.ca || client.connection.insecure) return undefined;
  const response = (await client.stream(PROBE)) as IncomingMessage;
  let certificate = (response.socket as TLSSocket).getPeerCertificate(true);
  response.destroy();
  while (certificate.issuerCertificate && certificate.issuerCertificate !== certificate)
    certificate = certificate.issuerCertificate;
  return new X509Certificate(certificate.raw).toString();
}

/** What a program elsewhere must trust to reach the cluster, at the context's address or at one of its own. */
export async function caFor(client: KubeClient): Promise<string> {
  if (client.connection.ca) return client.connection.ca;
  return (await Promise.all([systemRootOf(client), clusterCa(client)])).filter(Boolean).join('');
}

/** Empty for a public CA, which agents know, and which the hub may then change for another. */
export async function hubCa(client: KubeClient): Promise<string> {
  const root = await systemRootOf(client);
  return root && isPublicRoot(root) ? '' : caFor(client);
}

/** Where a hosting cluster's own pods reach it. */
export async function addressForPods(host: KubeClient): Promise<Address> {
  return { server: 'https://kubernetes.default.svc', ca: (await clusterCa(host)) ?? (await hubCa(host)) };
}
