import type { Header } from '../../../backup/header.ts';
import { skewProblem, VERSION_PATTERN, wantedVersion } from '../../kubernetes/versions.ts';
import type { Size } from './restore-record.ts';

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

// etcd keeps a key with about this many bytes beside it, in pages that hold two keys or more. So at worst half of each
// page is wasted, and never more than half a page for each key.
const BYTES_BESIDE_KEY = 100;
const HALF_PAGE = 2048;

/**
 * Why data does not fit, if it does not. A store that runs out of room refuses every write, also those of the plane as it
 * is and of its neighbours, so the worst case must fit, unless nothing else is in the store.
 */
export function lackOfRoom(
  { bytes, count }: Size,
  room: number | undefined,
  isAlone: boolean,
): string | undefined {
  const least = bytes + count * BYTES_BESIDE_KEY;
  const needed = isAlone ? least : least + Math.min(least, count * HALF_PAGE);
  if (room === undefined || needed <= room) return undefined;
  const mebibytes = (amount: number): string => `${Math.ceil(amount / 2 ** 20)} MiB`;
  return isAlone
    ? `the data needs ${mebibytes(needed)} or more, and etcd's quota leaves ${mebibytes(room)}`
    : `the data needs up to ${mebibytes(needed)} beside what is there, and etcd's quota leaves ${mebibytes(room)}`;
}

/** For data whose keys have not been counted, and so may be of the size that wastes most. */
export function requireRoom(bytes: number, room: number | undefined): void {
  const problem = lackOfRoom({ bytes, count: bytes / HALF_PAGE }, room, false);
  if (problem) throw new Error(`${problem}. Raise the quota`);
}
