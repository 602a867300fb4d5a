import { isIPv4, isIPv6 } from 'node:net';

const LABEL = /^(?!-)[\w-]{1,63}(?<!-)$/;

function isDnsName(name: string): boolean {
  const labels = name.replace(/^\*\./, '').split('.');
  const mistypedAddress = /^\d+\.[\d.]*$/.test(name);
  return name.length <= 253 && !mistypedAddress && labels.every((label) => LABEL.test(label));
}

function canonicalIPv6(address: string): string {
  const shortest = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const mapped = /^::ffff:(\w+):(\w+)$/.exec(shortest);
  if (!mapped) return shortest;
  // Go, and so every Kubernetes program, takes an IPv4-mapped address for the IPv4 address itself.
  const groups = mapped.slice(1).map((group) => parseInt(group, 16));
  return groups.flatMap((group) => [group >> 8, group & 0xff]).join('.');
}

function canonicalName(name: string): string {
  if (isIPv4(name)) return name;
  if (isIPv6(name) && !name.includes('%')) return canonicalIPv6(name);
  if (isDnsName(name)) return name.toLowerCase();
  throw new Error(
    `${JSON.stringify(name)} cannot be a name in a certificate. Give a DNS name (api.example.com, *.example.com) or an IP address, with no scheme, port or brackets.`,
  );
}

/** Subject alternative names, each once and in one spelling. Throws on a malformed one. */
export function canonicalNames(names: string[] = []): string[] {
  return [...new Set(names.map(canonicalName))];
}
