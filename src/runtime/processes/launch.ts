import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, readdir, readFile, rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { digestOf, sameJson } from '../../base/digest.ts';
import { makePrivateFolder, unlessMissing, VersionedFile, writePrivateFile } from '../../base/files.ts';
import { identify, isIdentity, type ProcessIdentity, terminate } from '../../base/process-identity.ts';
import type { ProbeClient } from '../probe.ts';
import { ProcessLog } from './process-log.ts';

/** All that is needed to start a process again with no API to ask. */
export interface Launch {
  command: [string, ...string[]];
  /** May hold the values of Secrets, as `probeClient` does. */
  env?: Record<string, string>;
  /** Without one, it is ready once it has stayed up for a moment. */
  probeUrl?: string;
  livenessUrl?: string;
  probeClient?: ProbeClient;
  dataFolder?: string;
  /** The sidecar of a store, which runs for as long as that does. */
  besideStore?: boolean;
  /** Its run folder when unset. */
  workingFolder?: string;
  stopGraceMs?: number;
  /** A digest of the files that a user gave it. */
  usersFiles?: string;
  /** Of the command, the environment and the files. A process with another digest is replaced. */
  digest: string;
  /** The later launch that failed, so that this one runs again, and how it did. */
  refused?: { digest: string; cause: string };
  endsWithSupervisor?: boolean;
}

/** Whether two launches differ in what a user's edit can get wrong. Certificates and the program are ours. */
export function differInSettings(one: Launch, other: Launch): boolean {
  const settingsOf = ({ command, env, usersFiles }: Launch): unknown => [command.slice(1), env, usersFiles];
  return !sameJson(settingsOf(one), settingsOf(other));
}

export interface ProcessRecord {
  launch: Launch;
  process: ProcessIdentity;
  /** The size of the log when the process began. */
  logOffset: number;
  /** A digest of each file that it was started with, since those are not synced to disk. Release 0.1.0 kept none. */
  files?: Record<string, string>;
}

export function recordFile(runFolder: string): VersionedFile<ProcessRecord> {
  return new VersionedFile<ProcessRecord>(join(runFolder, 'process.json'), 1, {
    rebuildable: true,
    isWhole: ({ launch, process }) => isIdentity(process) && Array.isArray(launch?.command),
  });
}

const STOP_GRACE_MS = 10_000;

export function stopRecorded(
  { process, launch }: Pick<ProcessRecord, 'process' | 'launch'>,
  graceMs = launch.stopGraceMs ?? STOP_GRACE_MS,
): Promise<void> {
  return terminate(process, graceMs);
}

export function filesFolder(runFolder: string): string {
  return join(runFolder, 'files');
}

/** For data that goes when the process is replaced. */
export function scratchFolder(runFolder: string): string {
  return join(runFolder, 'scratch');
}

/** Replaces a process's files. They are copies of Secrets, written before every start. */
export async function writeFiles(runFolder: string, files: Record<string, string>): Promise<void> {
  const folder = filesFolder(runFolder);
  await rm(folder, { recursive: true, force: true });
  await Promise.all(
    Object.entries(files).map(([name, content]) =>
      writePrivateFile(join(folder, name), content, { durable: false }),
    ),
  );
}

export async function readFiles(runFolder: string): Promise<Record<string, string>> {
  const folder = filesFolder(runFolder);
  const entries = (await unlessMissing(readdir(folder, { recursive: true, withFileTypes: true }))) ?? [];
  const files: Record<string, string> = {};
  for (const entry of entries.filter((it) => it.isFile())) {
    const path = join(entry.parentPath, entry.name);
    files[relative(folder, path)] = await readFile(path, 'utf8');
  }
  return files;
}

export function digestsOf(files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(files).map(([name, content]) => [name, digestOf(content)]));
}

/** Whether the files on disk are still those that a process was started with. */
export async function hasItsFiles(runFolder: string, { files }: ProcessRecord): Promise<boolean> {
  const found = await readFiles(runFolder);
  if (!files) return Object.values(found).every((content) => content !== '' && !content.includes('\0'));
  const digests = digestsOf(found);
  return Object.entries(files).every(([name, digest]) => digests[name] === digest);
}

// The child waits for a line before it becomes the program, and gets it once its id is on disk. If we are killed
// before that, its input closes and it exits, so no process ever runs unrecorded.
const GATE = 'read -r _ && umask 077 && exec "$@" </dev/null';
// This one leaves a shell behind that goes on reading, and ends the child's own process group when the input closes.
const TIED_GATE =
  'read -r _ || exit; umask 077; exec 3<&0; { read -r _ <&3; kill -s KILL 0; } & exec "$@" </dev/null 3<&-';

export interface Started {
  record: ProcessRecord;
  /** Resolves to a few words on how it ended. */
  exit: Promise<string>;
}

/** Starts a process in a session of its own, so that it can outlive us. */
export async function start(
  runFolder: string,
  launch: Launch,
  env: NodeJS.ProcessEnv,
  files?: ProcessRecord['files'],
): Promise<Started> {
  await Promise.all(
    [runFolder, launch.workingFolder ?? []].flat().map((folder) => makePrivateFolder(folder)),
  );
  const log = new ProcessLog(runFolder);
  const logOffset = await log.size();
  const output = await open(log.path, 'a', 0o600);
  try {
    const child = spawn(
      '/bin/sh',
      ['-c', launch.endsWithSupervisor ? TIED_GATE : GATE, 'sh', ...launch.command],
      {
        cwd: launch.workingFolder ?? runFolder,
        env: { ...env, ...launch.env },
        detached: true,
        stdio: ['pipe', output.fd, output.fd],
      },
    );
    const exit = new Promise<string>((resolve) => {
      child.once('exit', (code, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`),
      );
    });
    await once(child, 'spawn');
    child.unref();
    // A child that has died already is reported through its exit.
    child.stdin?.on('error', () => {});
    try {
      const identity = identify(child.pid ?? 0);
      if (!identity) throw new Error(`its shell ${await exit}`);
      const record = { launch, process: identity, logOffset, files };
      await recordFile(runFolder).write(record);
      child.stdin?.write('\n');
      // Otherwise Node closes it when the child exits.
      if (!launch.endsWithSupervisor) child.stdin?.end();
      return { record, exit };
    } catch (error) {
      child.stdin?.end();
      throw error;
    }
  } finally {
    await output.close();
  }
}
