import { BlockList, isIP, isIPv6 } from 'node:net';
import { domainToASCII } from 'node:url';
import { addressOf, hostOf } from '../base/address.ts';

// Which proxy a request takes, by the rules of Go's httpproxy package, and so as kubectl and Docker choose it.

/** The proxy for a URL, or undefined to connect directly. */
export type ProxyChooser = (url: URL) => URL | undefined;

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:'];

/** The scheme is optional. An error names `setting`, since the value may hold a password. */
export function parseProxy(address: string, setting: string): URL {
  const url = URL.parse(address.includes('://') ? address : `http://${address}`);
  if (url?.hostname && SCHEMES.includes(url.protocol)) return url;
  throw new Error(`${setting} is not an http, https or socks5 URL. Write it as http://HOST:PORT.`);
}

/** `range` is an address or a CIDR. Like Go, take `::ffff:a.b.c.d` for IPv4, and IPv4 for no part of `::/0`. */
function inRange(address: string, range: string): boolean {
  const [, network = '', bits] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIPv6(ip) ? 'ipv6' : 'ipv4');
  const isV4 = (ip: string): boolean => !isIPv6(ip) || ip.startsWith('::ffff:');
  const width = isIPv6(network) ? 128 : 32;
  const prefix = Number(bits ?? width);
  if (!isIP(address) || !isIP(network) || prefix > width || isV4(address) !== isV4(network)) return false;
  const list = new BlockList();
  list.addSubnet(network, prefix, familyOf(network));
  return list.check(address, familyOf(address));
}

export function isLoopback(url: URL): boolean {
  const host = hostOf(url);
  return host === 'localhost' || inRange(host, '127.0.0.0/8') || inRange(host, '::1');
}

/** One entry of NO_PROXY. */
function exempts(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const { host, port } = addressOf(url);
  const [, pattern = entry, onlyPort] =
    /^\[([^/]+)]:(\d*)$/.exec(entry) ?? /^([^:/]+):(\d*)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== String(port)) return false;
  if (isIP(host)) return inRange(host, pattern);
  const written = pattern.replace(/^\*\./, '.');
  const domain = /[^ -~]/.test(written) ? domainToASCII(written) : written;
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** Reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY, or else their lower-case forms. Go's `separator` is the comma alone. */
export function proxyFromEnv(env: NodeJS.ProcessEnv, separator = /[\s,]/): ProxyChooser {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const exceptions = read('NO_PROXY')
    .split(separator)
    .flatMap((entry) => entry.trim().toLowerCase() || []);
  return (url) => {
    const setting = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
    const direct = !read(setting) || isLoopback(url) || exceptions.some((entry) => exempts(entry, url));
    return direct ? undefined : parseProxy(read(setting), setting);
  };
}
