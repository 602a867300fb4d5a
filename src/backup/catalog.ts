import { join } from 'node:path';
import * as z from 'zod';
import { ByteReader } from '../base/byte-reader.ts';
import { hasCode, messageOf } from '../base/errors.ts';
import { int64, timestamp } from '../kube/schema-fields.ts';
import { AGE_MAGIC, labelIn, LONGEST_LABEL } from './encryption.ts';
import { BackupDecoder, BadBackup } from './format.ts';
import type { Label } from './header.ts';
import { EXTENSION, OCCASIONS, parseName } from './retention.ts';
import { type Storage, within } from './storage.ts';

// The location itself is the catalog. There is no index that could be lost, or disagree with it.

export const LATEST = 'latest';

export const listedSchema = z.object({
  name: z.string(),
  time: timestamp().optional(),
  bytes: int64(),
  reason: z.string().describe('Why it was taken, such as `scheduled`, `requested`, `upgrade` or `manual`.'),
  versions: z.record(z.string(), z.string()).optional().describe('Those that wrote its data, by product.'),
  encrypted: z.boolean().optional(),
  earlierPlane: z.boolean().optional().describe('It is of another plane that had this name.'),
  problem: z.string().optional().describe('Why its header cannot be read.'),
});

export type Listed = z.output<typeof listedSchema>;

export interface PlaneName {
  kind: string;
  name: string;
  namespace?: string;
}

/** Where the operator keeps a plane's backups if its spec names no place. */
export function ownFolder(root: string, { kind, namespace = '', name }: PlaneName): string {
  return join(root, kind.toLowerCase(), namespace, name);
}

export interface ListOptions {
  /** An earlier listing. What has kept its name and size is not opened again. */
  known?: Listed[];
  /** No other plane's backups are there, so a file need not start with the plane's name. */
  isOwnFolder?: boolean;
  onProgress?: () => void;
}

/** Others could not be typed as `--from`, or shown safely. */
const PLAIN_NAME = /^\w[-\w.+=@:]*$/;

/** Newest first. A plane that is deleted has no `id`. */
export async function listBackups(
  storage: Storage,
  folder: string,
  plane: PlaneName & { id?: string },
  { known = [], isOwnFolder, onProgress }: ListOptions = {},
): Promise<Listed[]> {
  const listed: Listed[] = [];
  // Planes of one name may share a bucket, if their kinds or namespaces differ.
  const strangers = new Set<string | undefined>();
  for (const { name, bytes } of await storage.list(folder, isOwnFolder ? '' : plane.name)) {
    const generated = parseName(name);
    if (!name.endsWith(EXTENSION) || !PLAIN_NAME.test(name)) continue;
    if (generated && (generated.plane !== plane.name || strangers.has(generated.id))) continue;
    const same = known.find((it) => it.name === name && it.bytes === bytes && !it.problem);
    if (same) {
      listed.push(same);
      continue;
    }
    const start = await startOf(storage, within(folder, name));
    onProgress?.();
    if (!start) continue;
    const { label, ...rest } = start;
    const isThisPlane = generated !== undefined && plane.id?.startsWith(generated.id);
    if (!isThisPlane && !(label ? isOf(label, plane) : (generated ?? isOwnFolder))) {
      strangers.add(generated?.id);
      continue;
    }
    listed.push({
      name,
      time: generated?.time ?? label?.takenAt,
      bytes,
      reason: generated?.occasion ?? 'manual',
      versions: label?.versions,
      earlierPlane: (generated && plane.id !== undefined && !isThisPlane) || undefined,
      ...rest,
    });
  }
  return listed.sort((a, b) => Date.parse(b.time ?? '0') - Date.parse(a.time ?? '0'));
}

function isOf({ plane }: Label, { kind, name, namespace }: PlaneName): boolean {
  return plane.kind === kind && plane.name === name && plane.namespace === namespace;
}

/** Undefined for one that was pruned since it was listed. */
async function startOf(
  storage: Storage,
  location: string,
): Promise<({ label?: Label } & Pick<Listed, 'encrypted' | 'problem'>) | undefined> {
  const reader = new ByteReader(storage.read(location));
  try {
    const start = (await reader.peek(LONGEST_LABEL)).toString('latin1');
    if (start.startsWith(AGE_MAGIC)) return { encrypted: true, label: labelIn(start) };
    return { label: await new BackupDecoder(reader.rest()).header() };
  } catch (error) {
    if (hasCode(error, 'ENOENT') || messageOf(error).startsWith('S3: NoSuchKey')) return undefined;
    const cause = error instanceof BadBackup ? error.message : `cannot be read: ${messageOf(error)}`;
    return { problem: cause.slice(0, 200).replace(/\.$/, '') };
  } finally {
    await reader.close();
  }
}

/** Any other is a copy of what a restore was about to replace, which is what the user wanted gone. */
const RESTORABLE_REASONS = [...OCCASIONS, 'manual'];

/** The plane's own newest, or if it has none, the newest whose label says that it is of an earlier plane of its name. */
export function latestOf(listed: Listed[]): Listed | undefined {
  const candidates = listed.filter(({ reason, time }) => time && RESTORABLE_REASONS.includes(reason));
  return candidates.find(({ earlierPlane }) => !earlierPlane) ?? candidates.find(({ versions }) => versions);
}
