import type { ClientRequest } from 'node:http';
import { Agent, type RequestOptions } from 'node:https';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, type ConnectionOptions, type SecureContext } from 'node:tls';
import type { Address } from '../base/address.ts';
import { messageOf } from '../base/errors.ts';
import { openTls, serverNameOf } from '../net/dial.ts';
import { clientContext } from '../net/trust.ts';
import type { Connection, ServerAddress } from './connection.ts';

/** Under the API server's own 90 s, so that it seldom closes a socket just as we reuse it. */
const IDLE_SOCKET_MS = 60_000;

type Tunnel = Duplex & Partial<Pick<Socket, 'ref' | 'unref'>>;

function secureContextOf(ca: string | undefined, { cert, key }: RequestOptions): SecureContext {
  try {
    return clientContext({ ca, cert, key });
  } catch (error) {
    throw new Error(`the client certificate or key is unusable (${messageOf(error)}). Renew the kubeconfig.`);
  }
}

/** A keep-alive pool of TLS connections to one server, direct or through a tunnel. */
export class ServerAgent extends Agent {
  readonly #tls: ConnectionOptions & Address;
  readonly #ca: Connection['ca'];
  readonly #dial: Connection['dial'];
  #last?: Pick<RequestOptions, 'cert' | 'key'> & { context: WeakRef<SecureContext> };
  readonly #tunnels = new WeakMap<Duplex, Tunnel>();

  constructor({ host, port }: ServerAddress, connection: Connection, maxSockets: number) {
    super({ keepAlive: true, maxSockets, timeout: connection.idleMs ?? IDLE_SOCKET_MS });
    const name = connection.tlsServerName || host;
    this.#ca = connection.ca;
    this.#dial = connection.dial;
    this.#tls = {
      host,
      port,
      rejectUnauthorized: !connection.insecure,
      servername: serverNameOf(name),
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    };
  }

  override createConnection(
    request: RequestOptions,
    callback?: (error: Error | null, socket: Duplex) => void,
  ): Duplex | undefined {
    // Node's types ask for a socket even beside an error.
    const done = callback as (error: unknown, socket?: Duplex) => void;
    try {
      const secureContext = this.#secureContextFor(request);
      const open = (tunnel?: Tunnel): Duplex => {
        const socket = openTls({ ...this.#tls, secureContext, socket: tunnel }, this.#ca && 'the kubeconfig');
        if (tunnel) this.#tunnels.set(socket, tunnel);
        return socket;
      };
      if (!this.#dial) return open();
      this.#dial()
        .then((tunnel) => done(null, open(tunnel)))
        .catch(done);
    } catch (error) {
      done(error);
    }
    return undefined;
  }

  /** Building one costs more than a handshake, and credentials seldom change. It is large, so it goes with its sockets. */
  #secureContextFor({ cert, key }: RequestOptions): SecureContext {
    const isSame = this.#last?.cert === cert && this.#last?.key === key;
    const context = (isSame && this.#last?.context.deref()) || secureContextOf(this.#ca, { cert, key });
    this.#last = { cert, key, context: new WeakRef(context) };
    return context;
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
