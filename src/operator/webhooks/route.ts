import { networkInterfaces } from 'node:os';
import { type Address, hostOf, httpsUrl } from '../../base/address.ts';
import type { KubeClient } from '../../kube/client.ts';
import { parseServer } from '../../kube/connection.ts';
import { LOOPBACK } from '../listen.ts';
import { OPERATOR_NAME, WEBHOOK_PORT } from '../names.ts';
import type { OperatorSettings } from '../settings.ts';

export const VALIDATE_PATH = '/validate';
export const CONVERT_PATH = '/convert';

export type ClientConfig =
  { url: string } | { service: { namespace: string; name: string; port: number; path: string } };

/** How the host's API server reaches the webhooks. */
export interface Route {
  /** Port 0 takes the port that is registered already, if it is free, and else any. */
  listen: Address;
  /** The name that the API server expects in the certificate. */
  name: string;
  clientConfig(port: number, path: string): ClientConfig;
}

export function serviceConfig(namespace: string, path: string): ClientConfig {
  return { service: { namespace, name: OPERATOR_NAME, port: 443, path } };
}

function directRoute(listen: Address): Route {
  const name = isOwnAddress(listen.host) ? listen.host : LOOPBACK;
  return { listen, name, clientConfig: (port, path) => ({ url: httpsUrl({ host: name, port }) + path }) };
}

export const LOOPBACK_ROUTE = directRoute({ host: LOOPBACK, port: 0 });

function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(host);
}

function isOwnAddress(host: string): boolean {
  return (
    isLoopback(host) ||
    Object.values(networkInterfaces()).some((entries) => entries?.some(({ address }) => address === host))
  );
}

/** A loopback URL is not enough: kind's and a tunnel's lead to a server whose loopback is not ours. */
async function sharesOurLoopback(client: KubeClient, signal: AbortSignal): Promise<boolean> {
  if (!isLoopback(parseServer(client.connection.server).host)) return false;
  const { serverAddressByClientCIDRs: advertised = [] } = await client.request<{
    serverAddressByClientCIDRs?: { serverAddress: string }[];
  }>({ path: '/api', signal });
  return advertised.some(({ serverAddress }) => isOwnAddress(parseServer(serverAddress).host));
}

type RouteSettings = Pick<OperatorSettings, 'webhookUrl' | 'webhookAddress'> & {
  namespace: string;
  inCluster: boolean;
};

/** Undefined if the API server has no way to reach this process. */
export async function chooseRoute(
  client: KubeClient,
  { webhookUrl, webhookAddress, namespace, inCluster }: RouteSettings,
  signal: AbortSignal,
): Promise<Route | undefined> {
  if (webhookUrl) {
    const name = hostOf(webhookUrl);
    const port = Number(webhookUrl.port || WEBHOOK_PORT);
    return {
      listen: webhookAddress ?? { host: inCluster ? '' : isOwnAddress(name) ? name : LOOPBACK, port },
      name,
      clientConfig: (_, path) => ({ url: webhookUrl.origin + path }),
    };
  }
  if (inCluster) {
    return {
      listen: webhookAddress ?? { host: '', port: WEBHOOK_PORT },
      name: `${OPERATOR_NAME}.${namespace}.svc`,
      clientConfig: (_, path) => serviceConfig(namespace, path),
    };
  }
  if (!(await sharesOurLoopback(client, signal))) return undefined;
  return webhookAddress ? directRoute(webhookAddress) : LOOPBACK_ROUTE;
}
