import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { sameJson } from '../../base/digest.ts';
import type { ProcessIdentity } from '../../base/process-identity.ts';
import { type Launch, type ProcessRecord, recordFile, stopRecorded } from './launch.ts';
import { type LogWriter, logWriters, servesAnotherHome, writersIn } from './log-writers.ts';
import type { PlaneFolder } from './plane-folder.ts';
import { removeTrialFolders } from './trials.ts';

export interface RecordedProcess extends ProcessRecord {
  runFolder: string;
}

export async function recordedProcesses(planes: PlaneFolder[]): Promise<RecordedProcess[]> {
  const found: RecordedProcess[] = [];
  for (const plane of planes) {
    for (const replica of await plane.replicas()) {
      const runFolder = plane.runFolder(replica);
      const record = await recordFile(runFolder).read();
      if (record) found.push({ ...record, runFolder });
    }
  }
  return found;
}

/** The home as a launch spells it. */
export function homeOfLaunch({ command }: Launch, id: string): string | undefined {
  const inPlane = new RegExp(`^(?:--?[\\w-]+=)?(/.*)/planes/${id}/(?:run|data)/`);
  return command.flatMap((argument) => inPlane.exec(argument)?.[1] ?? [])[0];
}

/** Enough to stop it, in its turn. With no digest it is never started again, and its plane's reconcile replaces it. */
function withoutLaunch(plane: PlaneFolder, replica: string, process: ProcessIdentity): RecordedProcess {
  const dataFolder = existsSync(plane.dataFolder(replica)) ? plane.dataFolder(replica) : undefined;
  const launch: Launch = { command: [replica], dataFolder, digest: '' };
  return { process, launch, logOffset: 0, runFolder: plane.runFolder(replica) };
}

function processesOf(plane: PlaneFolder, recorded: RecordedProcess[], all: LogWriter[]): RecordedProcess[] {
  const { home, id } = plane;
  const ours = recorded
    .filter(({ process }) => !servesAnotherHome(process, home, all))
    .map((record) =>
      // From another place, its command would run on the data that is there.
      (homeOfLaunch(record.launch, id) ?? home) === home
        ? record
        : withoutLaunch(plane, basename(record.runFolder), record.process),
    );
  const unrecorded = writersIn(
    home,
    all.filter(({ folder }) => dirname(folder) === `planes/${id}/run`),
  )
    .filter((writer) => !ours.some(({ process }) => sameJson(process, writer.process)))
    .map(({ folder, process }) => withoutLaunch(plane, basename(folder), process));
  return [...ours, ...unrecorded];
}

/** What the planes run or ran: by their records as far as these are true, and then by who writes to their logs. */
export async function findProcesses(planes: PlaneFolder[]): Promise<RecordedProcess[]> {
  const writers = logWriters();
  const found: RecordedProcess[] = [];
  for (const plane of planes) found.push(...processesOf(plane, await recordedProcesses([plane]), writers));
  return found;
}

/** Stops the processes of planes that nobody supervises, stores last, and keeps their data. */
export async function stopProcesses(planes: PlaneFolder[]): Promise<void> {
  const writers = logWriters();
  const processes: RecordedProcess[] = [];
  // Not even a record of a later release is an obstacle.
  for (const plane of planes)
    processes.push(...processesOf(plane, await recordedProcesses([plane]).catch(() => []), writers));
  for (const stores of [false, true]) {
    const group = processes.filter(({ launch }) => (launch.dataFolder !== undefined) === stores);
    await Promise.all(group.map((record) => stopRecorded(record)));
  }
  for (const plane of planes) {
    for (const replica of await plane.replicas())
      await rm(recordFile(plane.runFolder(replica)).path, { force: true });
  }
  await removeTrialFolders(planes);
}
