import { spawn } from 'node:child_process';
import type { Call } from '../call.ts';
import { type LocationOptions, openLocation } from './options.ts';

// A process that is killed removes nothing, and a partial backup starts with the plane's keys. So a shell waits beside
// the command, in a session of its own. If its input ends while a write is under way, it has that write discarded.

const WAIT = 'while read -r line; do id=$line; done; [ -z "$id" ] || exec "$@" "$id"';

export interface Janitor {
  /** The id of the write that is under way. */
  onBegun: (id: string) => void;
  dismiss: () => void;
}

export function startJanitor(
  call: Call,
  location: string,
  { s3Endpoint, s3Region }: LocationOptions,
): Janitor {
  const flags = [s3Endpoint && `--s3-endpoint=${s3Endpoint}`, s3Region && `--s3-region=${s3Region}`].flatMap(
    (flag) => flag || [],
  );
  const command = [process.execPath, call.entry, 'discard-backup', ...flags, '--', location];
  const shell = spawn('/bin/sh', ['-c', WAIT, 'sh', ...command], {
    env: call.settings.env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Where there is no shell, the next backup sweeps.
  for (const emitter of [shell, shell.stdin]) emitter.on('error', () => {});
  shell.unref();
  return { onBegun: (id) => void shell.stdin.write(`${id}\n`), dismiss: () => void shell.stdin.end('\n') };
}

export async function discardBackup(
  call: Call,
  place: string,
  id: string,
  options: LocationOptions,
): Promise<void> {
  const { storage, location } = await openLocation(call, place, options);
  await storage.discard(location, id);
}
