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
