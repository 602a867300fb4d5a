import type { KubeClient } from '../../kube/client.ts';
import { type Connection, parseServer } from '../../kube/connection.ts';
import { dialTcp, dialThrough } from '../../net/dial.ts';
import { parseProxy } from '../../net/proxy.ts';
import { dialService } from '../../runtime/pods/pod-access.ts';

/** Dials another host than the one that the connection names, which TLS still checks. */
export function dialling(
  connection: Connection,
  host: string,
  port = parseServer(connection.server).port,
): Connection {
  return { ...connection, dial: () => dialTcp({ host, port }) };
}

/** A kubeconfig that is meant for the host's pods may name a Service. From outside, we go through the host's API. */
export function fromOutside(host: KubeClient, connection: Connection): Connection {
  const [, name, namespace] = /^([^.]+)\.([^.]+)\.svc(\.|$)/.exec(parseServer(connection.server).host) ?? [];
  if (!name || !namespace) return connection;
  if (name !== 'kubernetes' || namespace !== 'default')
    return { ...connection, dial: () => dialService(host, namespace, name) };
  const api = parseServer(host.connection.server);
  const { proxyUrl } = host.connection;
  if (proxyUrl) return { ...connection, dial: () => dialThrough(parseProxy(proxyUrl, 'proxy-url'), api) };
  return dialling(connection, api.host, api.port);
}
