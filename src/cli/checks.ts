import { existsSync } from 'node:fs';
import { access, constants, readFile, statfs } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import { HostClient } from '../apis/host-client.ts';
import type { Prospect } from '../artifacts/program-store.ts';
import { CURRENT_ETCD } from '../artifacts/source-settings.ts';
import { MIB } from '../base/disk.ts';
import { messageOf } from '../base/errors.ts';
import { assertRunsPlanes, assertUnix, platformName } from '../base/platform.ts';
import { currentCondition, isReady } from '../engine/managed.ts';
import { firstProblem } from '../engine/part-state.ts';
import { describeUsage, STORAGE_LOW } from '../etcd/quota.ts';
import { isolatesTenants } from '../etcd/tenants.ts';
import { connectionFromSecret } from '../kube/kubeconfig.ts';
import { assertStateIsKept } from '../operator/local-host/lost-state.ts';
import { etcdProgram } from '../plane/kubernetes/programs.ts';
import { DEFAULT_VERSION } from '../plane/kubernetes/versions.ts';
import { machineMemory } from '../runtime/processes/memory.ts';
import { PlaneFolder } from '../runtime/processes/plane-folder.ts';
import { healthOf } from '../use-cases/health.ts';
import { chooseHost, editorOf, type Host, localControl, localHostId, openHost } from '../use-cases/host.ts';
import { examineHost } from '../use-cases/proofs/host.ts';
import { listPlanes, listResources, type Resource, Subject } from '../use-cases/subject.ts';
import { kubernetesPrograms, localPrograms } from '../use-cases/versions.ts';
import type { Session } from './session.ts';

export interface Finding {
  check: string;
  status: 'ok' | 'warning' | 'problem';
  message: string;
  fix?: string;
}

type Result = Omit<Finding, 'check'>;

// etcd sets aside 128 MiB for its log, and a plane's three programs take about 300 MiB of memory.
const ROOM_FOR_A_PLANE = 512 * MIB;

const ok = (message: string): Result => ({ status: 'ok', message });
const warning = (message: string, fix: string): Result => ({ status: 'warning', message, fix });
const problem = (message: string, fix: string): Result => ({ status: 'problem', message, fix });

/** Looks, and changes nothing: it neither starts the local host nor downloads a program. */
export async function runChecks(session: Session): Promise<Finding[]> {
  const { home, cache } = session.settings;
  const onCluster = (await chooseHost(session).catch(() => undefined)) !== undefined;
  try {
    (onCluster ? assertUnix : assertRunsPlanes)();
  } catch (error) {
    return [{ check: 'platform', status: 'problem', message: messageOf(error) }];
  }
  const checks: Record<string, () => Promise<Result | Result[]>> = {
    kubeconfig: () => checkKubeconfig(session),
    kubectl: async () => checkKubectl(session),
    ...(!onCluster && {
      platform: async () => checkPlatform(),
      home: () => checkFolder(home, 'PLANEYARD_HOME'),
      cache: () => checkFolder(cache, 'PLANEYARD_CACHE'),
      memory: async () => checkMemory(),
      programs: () => checkPrograms(session),
    }),
    host: () => (onCluster ? checkCluster(session) : checkLocalHost(session)),
  };
  const findings = Object.entries(checks).map(async ([check, run]) => {
    const results = await run().catch((error: unknown): Result => ({
      status: 'problem',
      message: messageOf(error),
    }));
    return [results].flat().map((result) => ({ check, ...result }));
  });
  return (await Promise.all(findings)).flat();
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

function isWritable(path: string): Promise<boolean> {
  return access(nearestExisting(path), constants.W_OK).then(
    () => true,
    () => false,
  );
}

async function checkKubeconfig(session: Session): Promise<Result> {
  const files = session.settings.kubeconfigFiles;
  const count = (await editorOf(session).contexts()).length;
  const locked = files.find((file) => existsSync(`${file}.lock`));
  if (locked) return warning(`${locked} is locked`, `If no kubectl is editing it, delete ${locked}.lock.`);
  const written = files.find((file) => existsSync(file)) ?? files.at(-1) ?? '';
  if (!(await isWritable(written)))
    return problem(`${written} cannot be written`, 'Fix its permissions, or set KUBECONFIG.');
  return ok(`${files.join(delimiter)}, with ${count} contexts`);
}

function checkKubectl({ settings }: Session): Result {
  const found = settings.env.PATH?.split(delimiter)
    .map((folder) => join(folder, 'kubectl'))
    .find(existsSync);
  return found
    ? ok(found)
    : warning(
        'kubectl is not on PATH',
        'planeyard works without it. To get it: https://kubernetes.io/docs/tasks/tools/',
      );
}

async function checkFolder(path: string, variable: string): Promise<Result> {
  if (!(await isWritable(path)))
    return problem(`${path} cannot be written`, `Fix its permissions, or set ${variable}.`);
  const { bavail, bsize } = await statfs(nearestExisting(path));
  const message = `${path}, with ${Math.floor((bavail * bsize) / MIB)} MiB free`;
  return bavail * bsize < ROOM_FOR_A_PLANE
    ? problem(message, `Free some space, or set ${variable}.`)
    : ok(message);
}

function checkPlatform(): Result {
  const name = platformName(process);
  if (process.platform === 'linux') return ok(name);
  return ok(`${name}, where Karmada's and OCM's programs come only from PLANEYARD_BIN_DIR`);
}

function checkMemory(): Result {
  const { total, available } = machineMemory();
  const message = `${Math.floor(available / MIB)} MiB ${available === total ? 'in all' : 'free'}`;
  return available < ROOM_FOR_A_PLANE
    ? warning(message, 'Each plane takes about 300 MiB. Delete some, or close other programs.')
    : ok(message);
}

async function checkPrograms(session: Session): Promise<Result[]> {
  const { binDir } = session.settings;
  if (binDir && !existsSync(binDir))
    return [problem(`PLANEYARD_BIN_DIR is ${binDir}, which does not exist`, 'Correct it, or unset it.')];
  const { prospectOf } = await localPrograms(session);
  return Promise.all(
    [etcdProgram(), ...kubernetesPrograms(DEFAULT_VERSION)].map(async (program) =>
      judgeProgram(program.name, await prospectOf(program)),
    ),
  );
}

function judgeProgram(name: string, prospect: Prospect): Result {
  if (prospect.state === 'unavailable')
    return problem(`nothing can supply ${name}: ${prospect.error.reason}`, prospect.error.remedy);
  const isHere = prospect.state === 'installed';
  const message = isHere
    ? `${name} ${prospect.version}, at ${prospect.path}`
    : `${name} is not here yet, and will be downloaded from ${prospect.label}`;
  // conda-forge's is 3.4.16.
  const version = isHere || prospect.source !== 'conda-forge' ? prospect.version : '3.4.16';
  if (name !== 'etcd' || isolatesTenants(version)) return ok(message);
  const flaws = [
    ...(losesWrites(version) ? ['can lose a write on a full disk'] : []),
    'does not isolate tenants',
  ];
  const mend = prospect.source === 'bin-dir' ? 'replace the one in PLANEYARD_BIN_DIR' : `set ${CURRENT_ETCD}`;
  return warning(
    `${message}; version ${version} ${flaws.join(', and ')}`,
    `To give new planes etcd ${etcdProgram().version}, ${mend}.`,
  );
}

/** https://github.com/etcd-io/etcd/pull/14423 */
function losesWrites(etcdVersion: string): boolean {
  return satisfies(etcdVersion, '<3.4.21 || >=3.5.0 <3.5.5');
}

async function checkCluster(session: Session): Promise<Result[]> {
  const host = await openHost(session);
  return [
    ok(`context ${host.context}, at ${host.client.connection.server}`),
    ...(await examineHost(session, host.client)),
    ...checkPlanes(await listPlanes(session, host)),
  ];
}

async function checkLocalHost(session: Session): Promise<Result[]> {
  const control = localControl(session);
  const status = await control.status();
  if (!status) {
    await assertStateIsKept(control.folder);
    const failure = (await control.folder.status.read())?.failure;
    if (failure)
      return [problem(`the local host could not start: ${failure}`, 'Fix that, then run: planeyard up')];
    if (await control.wasStopped())
      return [ok('the local host is not running; the next command that needs it starts it')];
    return [
      warning(
        'the operator of the local host has ended, so nothing restarts a crashed plane',
        'Run: planeyard up',
      ),
    ];
  }
  const trouble = firstProblem(status.parts);
  if (trouble)
    return [
      problem(
        `the local host is not ready: ${trouble.name}: ${trouble.message}`,
        'See: planeyard logs planeyard-local',
      ),
    ];
  if (!status.ready) return [warning('the local host is starting', 'Wait for it with: planeyard up')];

  const { kubeconfig } = control.folder;
  const client = new HostClient(connectionFromSecret(await readFile(kubeconfig, 'utf8'), kubeconfig));
  session.defer(() => client.close());
  const host: Host = { id: localHostId(session), context: '', client };
  const resources = await listResources(session, host);
  const ids = [control.folder.hostId(), ...resources.map((resource) => resource.status?.id)];
  const orphans = (await PlaneFolder.all(session.settings.home)).filter(
    ({ path }) => !ids.some((id) => id && path.endsWith(id)),
  );
  const usage = status.store?.usage ? `, with ${describeUsage(status.store.usage)}` : '';
  return [
    ok(`the local host runs as process ${status.daemon.pid}, at ${client.connection.server}${usage}`),
    ...(status.store?.warning ? [lowOnSpace('the local host', status.store.warning)] : []),
    ...checkPlanes(resources),
    ...orphans.map(({ path }) =>
      warning(
        `${path} belongs to no plane`,
        'It may be retained data. If it is not wanted, delete it while the host is down.',
      ),
    ),
  ];
}

/** The notice's last sentence is its fix. */
function lowOnSpace(who: string | undefined, notice: string): Result {
  const end = notice.lastIndexOf('. ');
  return warning(`${who} is low on space: ${notice.slice(0, end)}`, notice.slice(end + 2));
}

function checkPlanes(planes: Resource[]): Result[] {
  return planes.flatMap((plane) => {
    const label = Subject.of(plane)?.label;
    const low = currentCondition(plane, STORAGE_LOW);
    if (isReady(plane) || healthOf(plane).state === 'Asleep')
      return low ? lowOnSpace(label, low.message) : [];
    const cause = currentCondition(plane, 'Ready')?.message ?? 'the operator has not reconciled it';
    return (currentCondition(plane, 'Stalled') ? problem : warning)(
      `${label} is not ready: ${cause}`,
      `See: planeyard describe ${label}`,
    );
  });
}
