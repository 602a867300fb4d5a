import type { ClientRequest } from 'node:http';
import { Agent, type RequestOptions } from 'node:https';
import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, connect, type ConnectionOptions } from 'node:tls';
import type { Connection, ServerAddress } from './connection.ts';

/** Under the API server's own 90 s, so that it seldom closes a socket just as we reuse it. */
const IDLE_SOCKET_MS = 60_000;

type Tunnel = Duplex & Partial<Pick<Socket, 'ref' | 'unref'>>;

/** A keep-alive pool of TLS connections to one server, direct or through a tunnel. */
export class ServerAgent extends Agent {
  readonly #tls: ConnectionOptions;
  readonly #dial: Connection['dial'];
  readonly #tunnels = new WeakMap<Duplex, Tunnel>();

  constructor({ host, port }: ServerAddress, connection: Connection, maxSockets: number) {
    super({ keepAlive: true, maxSockets, timeout: IDLE_SOCKET_MS });
    const name = connection.tlsServerName || host;
    this.#dial = connection.dial;
    this.#tls = {
      host,
      port,
      ca: connection.ca,
      // Like Go, trust a CA that is not itself a root.
      allowPartialTrustChain: true,
      rejectUnauthorized: !connection.insecure,
      // An address may not be sent as the server name, but must still be verified.
      servername: isIP(name) ? undefined : name,
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    };
  }

  override createConnection(
    { cert, key }: RequestOptions,
    done?: (error: Error | null, socket: Duplex) => void,
  ): Duplex | undefined {
    const options = { ...this.#tls, cert, key };
    if (!this.#dial) return connect(options).setNoDelay();
    this.#connectThrough(this.#dial, options).then(
      (socket) => done?.(null, socket),
      (error: Error) => (done as (error: Error) => void)(error),
    );
    return undefined;
  }

  async #connectThrough(dial: () => Promise<Duplex>, options: ConnectionOptions): Promise<Duplex> {
    const tunnel = await dial();
    try {
      const socket = connect({ ...options, socket: tunnel }).setNoDelay();
      this.#tunnels.set(socket, tunnel);
      return socket.once('close', () => tunnel.destroy());
    } catch (error) {
      tunnel.destroy();
      throw error;
    }
  }

  // Node lets go of an idle socket so that the process can end, but knows nothing of the tunnel under it.
  override keepSocketAlive(socket: Duplex): void {
    this.#tunnels.get(socket)?.unref?.();
    return super.keepSocketAlive(socket);
  }

  override reuseSocket(socket: Duplex, request: ClientRequest): void {
    this.#tunnels.get(socket)?.ref?.();
    super.reuseSocket(socket, request);
  }

  /** When one connection proves dead or frozen, its idle neighbours most likely are too. */
  dropIdleSockets(): void {
    for (const socket of Object.values(this.freeSockets).flat()) socket?.destroy();
  }
}
