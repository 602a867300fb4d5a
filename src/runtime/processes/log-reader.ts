import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { unlessMissing } from '../../base/files.ts';
import type { LogOptions, LogSource } from '../contract.ts';
import { PlaneFolder } from './plane-folder.ts';
import { ProcessLog } from './process-log.ts';

const FOLLOW_EVERY_MS = 200;

export async function processLogs(home: string, id: string): Promise<LogSource[]> {
  const plane = new PlaneFolder(home, id);
  return (await plane.replicas()).map((replica) => logInFolder(replica, plane.runFolder(replica)));
}

export function logInFolder(replica: string, folder: string): LogSource {
  return {
    replica,
    component: replica.replace(/-\d+$/, ''),
    open: async (options) => Readable.from(read(new ProcessLog(folder), options)),
  };
}

async function* read(log: ProcessLog, { follow, tail, signal }: LogOptions): AsyncGenerator<Buffer | string> {
  const [older, current] = await Promise.all(
    [`${log.path}.1`, log.path].map((path) => unlessMissing(readFile(path))),
  );
  const lines = Buffer.concat([older ?? [], current ?? []].flat())
    .toString()
    .split(/(?<=\n)/);
  yield lines.slice(Math.max(0, lines.length - (tail ?? Infinity))).join('');
  let offset = current?.length ?? 0;
  if (!follow) return;
  for (;;) {
    await delay(FOLLOW_EVERY_MS, undefined, { signal });
    const size = await log.size();
    const rotated = size < offset;
    if (rotated) offset = 0;
    if (size > offset) yield* createReadStream(log.path, { start: offset, end: size - 1 });
    offset = size;
  }
}
