import { isIP } from 'node:net';
import { parseServer, proxyForServer } from '../kube/connection.ts';

// A cluster takes the addresses of its pods, Services and nodes from these.
const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7'];
// Where a node hands out its cloud identity.
const LINK_LOCAL = '169.254.0.0/16';

/** The NO_PROXY of an operator in a pod: the user's, and the cluster's own addresses, which no proxy can reach. */
export function noProxyInCluster(env: NodeJS.ProcessEnv, clusterDomain: string): string {
  const names = ['localhost', '127.0.0.1', '.svc', `.${clusterDomain}`];
  const given = env.NO_PROXY || env.no_proxy;
  return [given, env.KUBERNETES_SERVICE_HOST, ...names, ...PRIVATE_RANGES, LINK_LOCAL]
    .filter(Boolean)
    .join(',');
}

/** For a cluster that a kubeconfig in a Secret leads to. Those often name a Service as `name.namespace`. */
export function proxyForCluster(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const { host } = parseServer(server);
  return !isIP(host) && host.split('.').length <= 2 ? undefined : proxyForServer(server, env);
}
