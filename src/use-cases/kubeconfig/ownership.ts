import { type Extensible, readExtension, writeExtension } from './extensions.ts';

/** What a context, cluster or user entry was made for. */
export interface Owner {
  /** An opaque id of the host. */
  host: string;
  /** `demo` or `karmada/ns/name`. Absent for the local host's own context. */
  plane?: string;
}

const EXTENSION = 'planeyard';
const FORMAT_VERSION = 1;

/** An entry of the name that we need is someone else's. */
export class ForeignContextError extends Error {}

export function ownerOf(body: Extensible): Owner | undefined {
  const { formatVersion, host, plane } = readExtension(body, EXTENSION) ?? {};
  if (formatVersion !== FORMAT_VERSION || typeof host !== 'string') return undefined;
  return typeof plane === 'string' ? { host, plane } : { host };
}

/** By any release. */
export function isMarked(body: Extensible): boolean {
  return readExtension(body, EXTENSION) !== undefined;
}

export function markAsOwned(body: Extensible, { host, plane }: Owner): void {
  writeExtension(body, EXTENSION, { formatVersion: FORMAT_VERSION, host, ...(plane && { plane }) });
}

/** Why an entry is not this owner's, or undefined if it is. */
export function whyForeign(body: Extensible, wanted: Owner): string | undefined {
  const owner = ownerOf(body);
  if (!owner) {
    return isMarked(body) ? 'a later release of planeyard made' : 'planeyard did not make';
  }
  if (owner.host !== wanted.host) return 'belongs to another host';
  if (owner.plane === wanted.plane) return undefined;
  return owner.plane ? `belongs to the plane ${owner.plane}` : 'belongs to the host itself';
}
