import ipaddr from 'ipaddr.js';

/** `spec.network` of a plane, with its defaults. Each list has one range, or one of each family. */
export interface Network {
  serviceCIDRs: string[];
  podCIDRs: string[];
  dnsDomain: string;
}

const DEFAULTS = {
  serviceCIDRs: { ipv4: '10.96.0.0/12', ipv6: 'fd00:10:96::/112' },
  podCIDRs: { ipv4: '10.244.0.0/16', ipv6: 'fd00:10:244::/56' },
};

/** The API server's bound, and room for the DNS address; the controller manager's bound, and room for two nodes. */
const PREFIXES = {
  serviceCIDRs: { ipv4: [12, 28], ipv6: [108, 124] },
  podCIDRs: { ipv4: [8, 23], ipv6: [48, 63] },
} as const;

type Field = keyof typeof DEFAULTS;
const FIELDS = Object.keys(DEFAULTS) as Field[];

export const familyOf = (range: string): 'ipv4' | 'ipv6' => (range.includes(':') ? 'ipv6' : 'ipv4');

/** A list that is left out gets the families of the other. */
export function networkOf(asked: Partial<Network> = {}): Network {
  const families = (asked.serviceCIDRs ?? asked.podCIDRs ?? ['']).map(familyOf);
  const rangesOf = (field: Field): string[] =>
    asked[field] ?? families.map((family) => DEFAULTS[field][family]);
  return {
    serviceCIDRs: rangesOf('serviceCIDRs'),
    podCIDRs: rangesOf('podCIDRs'),
    dnsDomain: asked.dnsDomain ?? 'cluster.local',
  };
}

/** Every range that is allowed has room for the offset in its last byte. */
function addressIn(range: string, offset: number): string {
  const bytes = ipaddr.parseCIDR(range)[0].toByteArray();
  return ipaddr.fromByteArray(bytes.with(-1, (bytes.at(-1) ?? 0) + offset)).toString();
}

/** Those of Service `kubernetes`. */
export const apiAddressesOf = ({ serviceCIDRs }: Network): string[] =>
  serviceCIDRs.map((range) => addressIn(range, 1));

/** The tenth, as kubeadm has it. */
export const dnsAddressOf = ({ serviceCIDRs: [range = ''] }: Network): string => addressIn(range, 10);

export function isInRange(address: string, range: string): boolean {
  return familyOf(address) === familyOf(range) && ipaddr.parse(address).match(ipaddr.parseCIDR(range));
}

/** Whether it means another machine to each one that dials it. Kubernetes refuses such an endpoint. */
export function isLocalAddress(address: string): boolean {
  return ['loopback', 'linkLocal', 'unspecified'].includes(ipaddr.process(address).range());
}

function rangeProblem(field: Field, range: string): string | undefined {
  const family = familyOf(range);
  const isValid =
    family === 'ipv4'
      ? ipaddr.IPv4.isValidCIDRFourPartDecimal(range)
      : ipaddr.IPv6.isValidCIDR(range) && !range.includes('%');
  if (!isValid) return `is not a range, such as ${DEFAULTS[field][family]}`;
  const [address, prefix] = ipaddr.parseCIDR(range);
  const [widest, narrowest] = PREFIXES[field][family];
  if (prefix > narrowest) return `is too small; use /${narrowest} or wider`;
  if (prefix < widest) return `is too large; use /${widest} or narrower`;
  const first = (family === 'ipv4' ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(range).toString();
  if (first !== address.toString()) return `does not begin at its first address; write ${first}/${prefix}`;
  // The API server takes only the shortest form of an IPv6 address.
  if (range !== `${first}/${prefix}`) return `is not in its usual form; write ${first}/${prefix}`;
  const kind = address.range();
  return isLocalAddress(first) || kind === 'multicast' || kind === 'ipv4Mapped'
    ? 'cannot hold the addresses of a cluster'
    : undefined;
}

/** How many nodes get a pod range: a /24 or a /64 each. */
export function nodeRangesIn({ podCIDRs }: Network): number {
  const counts = podCIDRs.map(
    (range) => 2 ** ((familyOf(range) === 'ipv4' ? 24 : 64) - Number(range.split('/')[1])),
  );
  return Math.min(...counts);
}

/** Each begins with its field's path. */
export function networkProblems(asked: Partial<Network> = {}): string[] {
  const network = networkOf(asked);
  const malformed = FIELDS.flatMap((field) =>
    (asked[field] ?? []).flatMap((range, index) => {
      const isSecond = index > 0 && familyOf(range) === familyOf(network[field][0] ?? '');
      const problem =
        rangeProblem(field, range) ??
        (isSecond && 'is of the same family as the first; give one IPv4 and one IPv6 range');
      return problem ? `spec.network.${field}[${index}]: ${range} ${problem}` : [];
    }),
  );
  if (malformed.length > 0) return malformed;
  const { serviceCIDRs, podCIDRs } = network;
  if (serviceCIDRs.map(familyOf).join() !== podCIDRs.map(familyOf).join())
    return ['spec.network.podCIDRs: must have the same families as serviceCIDRs, in the same order'];
  const field = asked.podCIDRs ? 'podCIDRs' : 'serviceCIDRs';
  return podCIDRs.flatMap((pods, index) => {
    const services = serviceCIDRs[index] ?? '';
    const overlaps = isInRange(addressIn(pods, 0), services) || isInRange(addressIn(services, 0), pods);
    return overlaps
      ? `spec.network.${field}[${index}]: the pod range ${pods} overlaps the service range ${services}; choose another`
      : [];
  });
}
