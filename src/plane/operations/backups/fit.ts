import type { Header } from '../../../backup/header.ts';
import { skewProblem, VERSION_PATTERN, wantedVersion } from '../../kubernetes/versions.ts';

export interface RestoreTarget {
  name: string;
  type: string;
  /** The Kubernetes version that its spec asks for, if any. */
  version?: string;
  /** Unset for a plane that has no data yet. */
  roots?: Record<string, string>;
}

/** No rotation changes this key, so it tells a plane's own backups under any name. */
export function isSameLineage(header: Pick<Header, 'roots'>, roots: Record<string, string>): boolean {
  return header.roots['sa.key'] === roots['sa.key'];
}

/** Why a backup must not be restored to a plane, if it must not. */
export function incompatibility(
  header: Header,
  { name, type, version, roots }: RestoreTarget,
): string | undefined {
  const { plane, versions } = header;
  if (plane.type !== type)
    return `the backup is of a plane of type ${plane.type}, and ${name} is of type ${type}`;
  if (roots && plane.name !== name && !isSameLineage(header, roots))
    return `the backup is of another plane, ${plane.name}. Restore it under a new name, or delete ${name} first`;
  const written = versions.kubernetes;
  if (!new RegExp(VERSION_PATTERN).test(written.replace(/-.*/, '')))
    return `the backup is of Kubernetes ${written}, which this planeyard does not run`;
  const wanted = wantedVersion(version, written);
  if (skewProblem(written, wanted))
    return `the backup is of Kubernetes ${written}, whose data ${wanted} cannot take. Ask for version ${written}`;
  return undefined;
}

/** etcd needs about this much more than the keys and values themselves. */
const OVERHEAD = 1.5;

/** A store that runs out of room refuses every write, also those of the plane as it is and of its neighbours. */
export function requireRoom(bytes: number, room: number | undefined): void {
  const mebibytes = (amount: number): string => `${Math.ceil(amount / 2 ** 20)} MiB`;
  if (room !== undefined && bytes * OVERHEAD > room) {
    throw new Error(
      `the data needs about ${mebibytes(bytes * OVERHEAD)} beside what is there, and etcd's quota leaves ${mebibytes(room)}. Raise the quota`,
    );
  }
}
