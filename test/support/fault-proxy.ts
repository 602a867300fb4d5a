import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { listenOnLoopback } from './free-port.ts';

export interface FaultProxy {
  port: number;
  /** How many connections have been accepted so far. */
  readonly accepted: number;
  /** How many of them are still open. */
  readonly open: number;
  /** While true, new connections are reset at once. */
  refusing: boolean;
  /** Resets every open connection. */
  cut(): void;
  /** Open connections stay open and carry nothing more. New ones work. */
  freeze(): void;
  /** Open connections are reset when the client next writes, as after a NAT has forgotten them. */
  cutOnNextUse(): void;
  stop(): Promise<void>;
}

/** A TCP proxy to a loopback port. */
export async function startFaultProxy(targetPort: number): Promise<FaultProxy> {
  const links = new Map<Socket, Socket>();
  let accepted = 0;

  const server = createServer({ noDelay: true }, (client) => {
    accepted++;
    client.on('error', () => {});
    if (proxy.refusing) return void client.resetAndDestroy();
    const target = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    links.set(client, target);
    target.on('error', () => client.destroy());
    client.on('close', () => {
      links.delete(client);
      target.destroy();
    });
    client.pipe(target).pipe(client);
  });

  const proxy: FaultProxy = {
    port: await listenOnLoopback(server),
    get accepted() {
      return accepted;
    },
    get open() {
      return links.size;
    },
    refusing: false,
    cut() {
      for (const client of links.keys()) client.resetAndDestroy();
    },
    freeze() {
      for (const [client, target] of links) {
        // Both sides are still read, and what they send is dropped.
        client.unpipe(target).resume();
        target.unpipe(client).resume();
      }
    },
    cutOnNextUse() {
      proxy.freeze();
      for (const client of links.keys()) client.once('data', () => client.resetAndDestroy());
    },
    async stop() {
      server.close();
      for (const client of links.keys()) client.destroy();
      await once(server, 'close');
    },
  };
  return proxy;
}
