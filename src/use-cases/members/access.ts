import { X509Certificate } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { TLSSocket } from 'node:tls';
import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { parseServer } from '../../kube/connection.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { isCertificateRefusal } from '../../net/trust.ts';
import type { Call } from '../call.ts';
import { clientOf } from '../host.ts';

// A join hands a cluster's address to programs that run elsewhere, and that cannot be told all that a context says.

const PROBE = { path: '/version', timeoutMs: 10_000 };

export async function publicConfig(
  client: KubeClient,
  name: string,
): Promise<Record<string, string> | undefined> {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'kube-public', name };
  return (await client.get<KubeObject & { data?: Record<string, string> }>(ref))?.data;
}

/** The CA that the cluster gives its pods. A kubeconfig may reach it through a gateway that has another. */
export async function clusterCa(client: KubeClient): Promise<string | undefined> {
  return (await publicConfig(client, 'kube-root-ca.crt'))?.['ca.crt'];
}

/** For a context with no CA, the root of this machine's that vouches for its server. */
export async function systemRootOf(client: KubeClient): Promise<string | undefined> {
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

export interface Handover {
  /** Who gets the address. */
  to: string;
  /** The fields of a context that they cannot be given. */
  dropped: ('tls-server-name' | 'insecure-skip-tls-verify' | 'proxy-url')[];
  ca: string;
  /** The flag that names another address. */
  flag: string;
}

/** Refuses a context whose server fails the check of TLS without those fields. Whether it needs its proxy shows only there. */
export async function checkHandover(
  call: Call,
  { connection }: KubeClient,
  { to, dropped, ca, flag }: Handover,
): Promise<void> {
  const { url } = parseServer(connection.server);
  const { tlsServerName, insecure, hasOwnProxy } = connection;
  const fields = {
    'tls-server-name': tlsServerName,
    'insecure-skip-tls-verify': insecure,
    'proxy-url': hasOwnProxy,
  };
  const lost = dropped.filter((field) => fields[field]);
  if (lost.includes('proxy-url'))
    call.note(
      `warning: ${to} cannot be given the context's proxy-url, and must reach ${url} directly. Name another address with ${flag}.`,
    );
  const needed = lost.filter((field) => field !== 'proxy-url');
  if (needed.length === 0) return;
  await clientOf(call, {
    ...connection,
    ca,
    ...(lost.includes('tls-server-name') && { tlsServerName: undefined }),
    ...(lost.includes('insecure-skip-tls-verify') && { insecure: false }),
  })
    .request({ ...PROBE, signal: call.signal })
    .catch((error: unknown) => {
      if (!isCertificateRefusal(error)) throw error;
      throw new Error(
        `The context of ${url} needs its ${needed.join(' and ')}, which ${to} cannot be given. Name an address that is in the server's certificate with ${flag}, and give the context its CA.\n${messageOf(error)}`,
        { cause: error },
      );
    });
}
