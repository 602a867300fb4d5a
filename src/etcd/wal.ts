import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder } from '../base/files.ts';

const FIRST_LOG = '0000000000000000-0000000000000000.wal';
/** A log opens with a checksum, the member's id and an empty snapshot. The first entry ends well past this. */
const OPENING_BYTES = 96;
const READ_BYTES = 4096;

/**
 * Whether etcd was killed in its first start, between making its log and writing its members there. It then starts
 * with no members, and never gets a leader. Such a folder has no data.
 */
export async function hasEmptyLog(dataFolder: string): Promise<boolean> {
  const folder = join(dataFolder, 'member/wal');
  const logs = (await listFolder(folder)).filter((name) => name.endsWith('.wal'));
  const snapshots = (await listFolder(join(dataFolder, 'member/snap'))).filter((name) => name !== 'db');
  if (logs.join() !== FIRST_LOG || snapshots.length > 0) return false;
  const file = await open(join(folder, FIRST_LOG));
  const { buffer } = await file.read(Buffer.alloc(READ_BYTES)).finally(() => file.close());
  return buffer.readUInt32LE() > 0 && buffer.subarray(OPENING_BYTES).every((byte) => byte === 0);
}
