import type { Credentials } from '../../parts/credentials.ts';
import { bindHost, type Flags, port } from '../../runtime/component.ts';
import { FRONT_PROXY_CLIENT } from './certificates.ts';

const DEFAULT_SERVICE_RANGE = '10.96.0.0/12';

/** How a server behind the aggregator, and the aggregator itself, learn who is calling. */
export function authenticationFlags(files: Credentials): Flags {
  return {
    'client-ca-file': files.file('ca.crt'),
    'requestheader-client-ca-file': files.file('front-proxy-ca.crt'),
    'requestheader-allowed-names': FRONT_PROXY_CLIENT,
    'requestheader-username-headers': 'X-Remote-User',
    'requestheader-group-headers': 'X-Remote-Group',
    'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
  };
}

export function servingFlags(files: Credentials, stem: string): Flags {
  return {
    'bind-address': bindHost,
    'secure-port': port('https'),
    'tls-cert-file': files.file(`${stem}.crt`),
    'tls-private-key-file': files.file(`${stem}.key`),
    profiling: 'false',
  };
}

export function apiServerFlags(
  files: Credentials,
  replicas: number,
  serviceRange = DEFAULT_SERVICE_RANGE,
): Flags {
  return {
    ...servingFlags(files, 'apiserver'),
    ...authenticationFlags(files),
    // No pod of the plane could reach the address that a replica would advertise.
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'service-cluster-ip-range': serviceRange,
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    'enable-bootstrap-token-auth': 'true',
    'allow-privileged': 'true',
    'encryption-provider-config': files.file('encryption.json'),
    'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
    'service-account-key-file': files.file('sa.pub'),
    'service-account-signing-key-file': files.file('sa.key'),
    'proxy-client-cert-file': files.file(`${FRONT_PROXY_CLIENT}.crt`),
    'proxy-client-key-file': files.file(`${FRONT_PROXY_CLIENT}.key`),
    'kubelet-client-certificate': files.file('apiserver-kubelet-client.crt'),
    'kubelet-client-key': files.file('apiserver-kubelet-client.key'),
    // Without these, open watches hold up a stop for a minute.
    'shutdown-send-retry-after': 'true',
    'shutdown-watch-termination-grace-period': '1s',
    // Time for new connections to be sent to the other replicas.
    'shutdown-delay-duration': replicas > 1 ? '3s' : undefined,
  };
}
