import { setMaxListeners } from 'node:events';
import { Agent, type ClientRequest, type RequestOptions } from 'node:http';
import { Agent as TlsAgent } from 'node:https';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { HttpProxyAgent } from 'http-proxy-agent';
import { type Address, hostOf, hostPort } from '../base/address.ts';
import { dialThrough, isSocks, openTls, serverNameOf, TCP_OPTIONS } from './dial.ts';
import type { ProxyChooser } from './proxy.ts';
import { clientContext, explainDistrust } from './trust.ts';

export interface AgentOptions {
  proxyFor: ProxyChooser;
  /** The only root, and the setting that gave it. A proxy's own certificate is checked against the system's. */
  ca?: { pem: string; setting: string };
  keepAlive?: boolean;
}

type Done = (error: unknown, socket?: Duplex) => void;
/** Node calls this on any agent, though its types leave it out. */
type Pool = { addRequest(request: ClientRequest, options: RequestOptions): void };

const targetOf = ({ host, port }: RequestOptions): Address => ({ host: host ?? '', port: Number(port) });

/** For Node's `http` and `https`, and the SDKs on them: the system's roots, and a proxy chosen for each server. */
export class Agents {
  readonly httpAgent: Agent;
  readonly httpsAgent: Agent;
  private readonly ended = new AbortController();

  constructor(private readonly options: AgentOptions) {
    const { ca, keepAlive } = options;
    setMaxListeners(0, this.ended.signal);
    const secureContext = ca && clientContext({ ca: ca.pem });
    this.httpsAgent = this.routed('https', new TlsAgent({ keepAlive }), (target, socket) =>
      openTls({ ...target, socket, secureContext }, ca?.setting),
    );
    const plain = this.routed(
      'http',
      new Agent({ keepAlive }),
      (target, tunnel) => tunnel ?? connect({ ...target, ...TCP_OPTIONS }),
    ) as Agent & Pool;
    const pooled = plain.addRequest.bind(plain);
    // An HTTP proxy gets a plain request whole, since most tunnel only to port 443.
    plain.addRequest = (request, requested) => {
      const proxy = this.proxyOf('http', targetOf(requested));
      if (!proxy || isSocks(proxy)) return pooled(request, requested);
      const host = hostOf(proxy);
      const tls = proxy.protocol === 'https:' && {
        servername: serverNameOf(host),
        secureContext: clientContext({}),
      };
      request.prependListener('error', explainDistrust(host));
      (new HttpProxyAgent(proxy, { ...TCP_OPTIONS, ...tls }) as Agent as Agent & Pool).addRequest(
        request,
        requested,
      );
    };
    this.httpAgent = plain;
  }

  for(url: URL): Agent {
    return url.protocol === 'https:' ? this.httpsAgent : this.httpAgent;
  }

  /** Also ends the connections that are still being made. */
  destroy(): void {
    this.ended.abort();
    this.httpAgent.destroy();
    this.httpsAgent.destroy();
  }

  private proxyOf(scheme: string, target: Address): URL | undefined {
    return this.options.proxyFor(new URL(`${scheme}://${hostPort(target)}`));
  }

  private routed(scheme: string, agent: Agent, open: (target: Address, tunnel?: Duplex) => Duplex): Agent {
    const createConnection = (requested: RequestOptions, done: Done): Duplex | undefined => {
      const target = targetOf(requested);
      const proxy = this.proxyOf(scheme, target);
      if (!proxy) return open(target);
      dialThrough(proxy, target, this.ended.signal)
        .then((tunnel) => done(null, open(target, tunnel)))
        .catch(done);
      return undefined;
    };
    return Object.assign(agent, { createConnection });
  }
}
