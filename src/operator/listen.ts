import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Address, hostPort } from '../base/address.ts';
import { messageOf } from '../base/errors.ts';
import { onAbort } from '../kube/deadline.ts';

export const LOOPBACK = '127.0.0.1';

/** Listens until the signal, and returns the port. An empty host means every interface. */
export async function listen(
  server: Server,
  address: Address,
  flag: string,
  signal: AbortSignal,
): Promise<number> {
  try {
    await once(server.listen({ host: address.host || undefined, port: address.port }), 'listening');
  } catch (cause) {
    throw new Error(
      `Cannot listen on ${hostPort(address)}: ${messageOf(cause)}. Choose another address with ${flag}.`,
      { cause },
    );
  }
  onAbort(signal, () => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}
