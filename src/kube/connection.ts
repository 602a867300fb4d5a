import type { Duplex } from 'node:stream';
import { addressOf } from '../base/address.ts';
import { proxyFromEnv } from '../net/proxy.ts';

export interface Credentials {
  token?: string;
  cert?: string;
  key?: string;
}

/** Credentials that change while the program runs. */
export interface CredentialSource {
  get(): Promise<Credentials>;
  /** The server refused these, so the next `get` must look again. */
  reject(credentials: Credentials): void;
}

/** How to reach one API server and who to be there. Certificates and keys are PEM. */
export interface Connection extends Credentials {
  server: string;
  ca?: string;
  tlsServerName?: string;
  insecure?: boolean;
  proxyUrl?: string;
  /** Set if the proxy is the kubeconfig's `proxy-url`, and not this machine's. */
  hasOwnProxy?: boolean;
  /** On the operator's connection to its host: the proxy for another cluster. */
  proxyFor?: (server: string) => string | undefined;
  /** For a namespaced object that names none. */
  namespace?: string;
  /** Sent with every request: impersonation and basic authentication. */
  headers?: Record<string, string | string[]>;
  credentials?: CredentialSource;
  /** How long a socket is kept for the next request. */
  idleMs?: number;
  /** Replaces the TCP connect. TLS still runs over it, with full checks. */
  dial?: () => Promise<Duplex>;
}

export interface ServerAddress {
  /** A name or an address, with no brackets around IPv6. */
  host: string;
  port: number;
  /** Fit for messages: it has no user, password or final slash. */
  url: string;
}

export function parseServer(server: string): ServerAddress {
  const url = URL.parse(server.includes('://') ? server : `https://${server}`);
  // The text is not quoted, since a URL may hold a password.
  if (!url) throw new Error("The API server's address is not a URL. Write it as https://HOST:PORT.");
  if (url.protocol !== 'https:') {
    throw new Error(
      `The API server ${url.protocol}//${url.host} does not use TLS. Give its https:// address.`,
    );
  }
  return {
    ...addressOf(url),
    url: url.origin + url.pathname.replace(/\/+$/, ''),
  };
}

/** The proxy that kubectl would take from the environment for this server. */
export function proxyForServer(server: string, env: NodeJS.ProcessEnv): string | undefined {
  return proxyFromEnv(env, /,/)(new URL(parseServer(server).url))?.href;
}
