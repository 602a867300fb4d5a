export interface Address {
  host: string;
  port: number;
}

export function hostPort({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function httpsUrl(address: Address): string {
  return `https://${hostPort(address).replace(/:443$/, '')}`;
}

/** A name or an address, with no brackets around IPv6. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)]$/, '$1');
}

const DEFAULT_PORTS: Record<string, number> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

export function addressOf(url: URL): Address {
  return { host: hostOf(url), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
}
