import { BlockList, isIP } from 'node:net';

/** The proxy for a URL, or undefined to connect directly. */
export type ProxyChooser = (url: URL) => URL | undefined;

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function isLoopback(url: URL): boolean {
  const host = hostOf(url);
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

/** Reads a proxy's address, where the scheme is optional. Errors name `setting`: the value may hold a password. */
function parseProxy(address: string, setting: string): URL {
  const full = address.includes('://') ? address : `http://${address}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new Error(`${setting} must be an http:// or https:// address`);
}

/** Reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY as Go does, and so as kubectl and Docker do. */
export function proxyFromEnv(env: NodeJS.ProcessEnv): ProxyChooser {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const exceptions = read('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  return (url) => {
    const setting = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
    const direct = !read(setting) || isLoopback(url) || exceptions.some((rule) => covers(rule, url));
    return direct ? undefined : parseProxy(read(setting), setting);
  };
}

function covers(rule: string, url: URL): boolean {
  const host = hostOf(url);
  if (rule === '*') return true;
  if (rule.includes('/')) return inNetwork(host, rule);
  const withPort = /^\[(.*)\]:(\d+)$/.exec(rule) ?? /^([^:]*):(\d+)$/.exec(rule);
  const [, name = rule, port] = withPort ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  if (isIP(host)) return host === name;
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inNetwork(host: string, cidr: string): boolean {
  const [address = '', bits = ''] = cidr.split('/');
  const family = isIP(address);
  if (!family || family !== isIP(host)) return false;
  if (!/^\d+$/.test(bits) || Number(bits) > (family === 4 ? 32 : 128)) return false;
  const type = family === 4 ? 'ipv4' : 'ipv6';
  const network = new BlockList();
  network.addSubnet(address, Number(bits), type);
  return network.check(host, type);
}
