import { parseDuration } from '../base/duration.ts';
import { findCondition } from '../engine/conditions.ts';
import { covers } from '../engine/targets/drift.ts';
import { holds } from '../kube/conditions.ts';
import { until } from '../kube/until.ts';
import { kubeletSkewProblem, WAITING_FOR_NODES } from '../plane/features/workers/names.ts';
import { skewProblem, wantedVersion } from '../plane/kubernetes/versions.ts';
import type { BackupStatus } from '../plane/operations/backups/backup-record.ts';
import type { StoredPlane } from '../plane/operations/backups/origin.ts';
import { IDLE, WAKE_ANNOTATION, WAKING } from '../plane/operations/idle/names.ts';
import type { Call } from './call.ts';
import { resolveComponent, workloadsOf } from './components.ts';
import { runsElsewhere, upgradePatch, versionsOf } from './kinds.ts';
import { OperatedPlane, type OperationOptions } from './operate.ts';
import { refreshContexts } from './plane-context.ts';
import { checkVersion, obtainVersion } from './preflight.ts';
import { loadFactReader, requestsTo } from './record.ts';
import type { Labelled, Resource } from './subject.ts';

const EVERY_COMPONENT = 'all';
/** How long status may still name a node that has just been updated. */
const NODE_STATUS_LAG_MS = 10_000;

/** `settled` is the plane once the operation is done, if that was waited for. */
export interface Operated extends Labelled {
  settled?: Resource;
}

export async function carryOut(
  plane: OperatedPlane,
  spec: object,
  { wait }: OperationOptions,
): Promise<Operated> {
  await plane.change(spec);
  return { label: plane.subject.label, settled: wait ? await plane.settle() : undefined };
}

/** A plane that is put to sleep meanwhile settles too, with the request still open. */
export function overtakenBySleep(label: string, what: string): Error {
  return new Error(
    `${label} was put to sleep before ${what}, which goes on when it wakes. Wake it with: planeyard wake ${label}`,
  );
}

export async function sleep(call: Call, name: string, options: OperationOptions): Promise<Operated> {
  const plane = await OperatedPlane.find(call, name, options, 'be put to sleep');
  if (plane.resource.status?.nodes?.workers)
    call.note(
      `warning: ${name} has worker nodes. Their pods run on, but none starts or can call the API until it wakes.`,
    );
  return carryOut(plane, { sleep: true }, options);
}

const idleSince = (plane?: Resource): string | undefined =>
  findCondition(plane?.status?.conditions, IDLE)?.lastTransitionTime;

export async function wake(call: Call, name: string, options: OperationOptions): Promise<Operated> {
  const plane = await OperatedPlane.find(call, name, options, 'be woken');
  const { host, subject, resource } = plane;
  if (findCondition(resource.status?.conditions, IDLE)) {
    const annotations = { [WAKE_ANNOTATION]: new Date().toISOString() };
    await host.client.patch(subject.ref, { metadata: { annotations } }, { signal: call.signal });
    // An annotation is no new generation, so the conditions from before would pass for current.
    const since = idleSince(resource);
    const isDown = (now: Resource): boolean =>
      holds(now, IDLE)
        ? idleSince(now) === since
        : findCondition(now.status?.conditions, IDLE)?.reason === WAKING;
    // Once Ready is False, it tells the rest.
    const hasWoken = (now?: Resource): true | undefined =>
      now && holds(now, 'Ready') && isDown(now) ? undefined : true;
    if (options.wait) await until(host.client, subject.ref, hasWoken, call.signal);
  }
  return carryOut(plane, { sleep: null }, options);
}

/** Every component, if none is named. Returns the whole name of the one that was. */
export async function restart(
  call: Call,
  name: string,
  options: OperationOptions & { component?: string },
): Promise<Operated & { component?: string }> {
  const plane = await OperatedPlane.find(call, name, options, 'be restarted');
  plane.requireAwake();
  const { subject, resource } = plane;
  const components = workloadsOf(resource).map((workload) => workload.name);
  const { component: wanted = EVERY_COMPONENT } = options;
  const component =
    wanted === EVERY_COMPONENT ? undefined : resolveComponent(subject.label, components, wanted);
  // Only a later time restarts, and another machine's clock may be ahead of ours.
  const earlier = Object.entries(resource.spec?.restart ?? {})
    .filter(([key]) => !component || [component, EVERY_COMPONENT].includes(key))
    .map(([, time]) => Date.parse(time) + 1 || 0);
  const time = new Date(Math.max(Date.now(), ...earlier)).toISOString();
  const operated = await carryOut(plane, { restart: { [component ?? EVERY_COMPONENT]: time } }, options);
  if (operated.settled?.spec?.sleep) throw overtakenBySleep(subject.label, 'the restart');
  return { ...operated, component };
}

export interface RotateOptions extends OperationOptions {
  ca?: boolean;
  overlap?: string;
}

const waitsForNodes = (plane?: Resource): boolean =>
  findCondition(plane?.status?.conditions, 'RotatingCA')?.reason === WAITING_FOR_NODES;

/** A script runs the command again as soon as it has updated the last node. */
async function letStatusSeeNodes(call: Call, { host, subject }: OperatedPlane): Promise<void> {
  const lag = AbortSignal.timeout(NODE_STATUS_LAG_MS);
  const goesOn = (plane?: Resource): true | undefined => (waitsForNodes(plane) ? undefined : true);
  await until(host.client, subject.ref, goesOn, AbortSignal.any([call.signal, lag])).catch(
    (error: unknown) => {
      if (!lag.aborted) throw error;
    },
  );
}

export async function rotate(call: Call, name: string, options: RotateOptions): Promise<Operated> {
  if (options.overlap && !options.ca) throw new Error('--overlap is for a rotation of the CAs. Add --ca.');
  const caOverlap = options.overlap && `${Math.ceil(parseDuration(options.overlap) / 1000)}s`;
  const plane = await OperatedPlane.find(call, name, options, 'have its certificates rotated');
  plane.requireAwake();
  const { label } = plane.subject;
  const { status } = plane.resource;

  const [request, field] = options.ca
    ? (['ca', 'caGeneration'] as const)
    : (['certificates', 'generation'] as const);
  const [asked, reached] = [
    (await requestsTo(plane.resource)).counts[request],
    status?.rotation?.[field] ?? 0,
  ];
  // The same command, run again after it was cut short, must not begin a second rotation.
  const isUnderWay = asked > reached || (options.ca && status?.rotation?.stage !== undefined);
  if (isUnderWay) call.note(`${label} has a rotation under way, so no other is begun.`);
  const overlap = caOverlap ? { certificates: { caOverlap } } : {};
  if (isUnderWay) await plane.change(overlap);
  else
    await plane.request(
      { [request]: reached + 1 },
      { certificates: { caOverlap, [field]: reached + 1 } },
      overlap,
    );
  if (!options.wait) return { label };
  if (options.ca && waitsForNodes(plane.resource)) await letStatusSeeNodes(call, plane);

  const ended = new AbortController();
  const following = followStages(call, plane, AbortSignal.any([call.signal, ended.signal])).catch(() => {});
  const settled = await plane.settle().finally(async () => {
    ended.abort();
    await following;
  });
  const { [field]: now = 0, stage } = settled.status?.rotation ?? {};
  const isOpen = now < (isUnderWay ? asked : reached + 1) || (options.ca && stage);
  if (settled.spec?.sleep && isOpen) throw overtakenBySleep(label, 'the rotation');
  // The warning before this has the nodes, and the command.
  if (options.ca && waitsForNodes(settled))
    throw new Error(
      `${label} has new CAs only once its nodes are updated. It then goes on by itself; to wait for that, run this command again.`,
    );
  return { label, settled };
}

/** Keeps the plane's context working from stage to stage. */
async function followStages(
  call: Call,
  { host, subject }: OperatedPlane,
  signal: AbortSignal,
): Promise<void> {
  let seen: string | undefined;
  const hasMoved = (plane?: Resource): Resource | undefined =>
    plane?.status?.rotation?.stage === seen ? undefined : plane;
  while (!signal.aborted) {
    const plane = await until(host.client, subject.ref, hasMoved, signal);
    seen = plane.status?.rotation?.stage;
    await refreshContexts(call, host, [plane]);
  }
}

export async function upgrade(
  call: Call,
  name: string,
  options: OperationOptions & { version: string },
): Promise<Operated & { version: string }> {
  checkVersion(options.version);
  const plane = await OperatedPlane.find(call, name, options, 'be upgraded');
  plane.requireAwake();
  const { host, subject, resource } = plane;
  const current = (await loadFactReader())(resource).versions.kubernetes;
  const version = wantedVersion(options.version, current);
  const kubelets = current === version ? [] : Object.keys(resource.status?.nodes?.versions ?? {});
  const problem = current && (skewProblem(current, version) ?? kubeletSkewProblem(kubelets, version));
  if (problem) throw new Error(`${subject.label} is not upgraded: ${problem}`);
  if (!runsElsewhere(resource)) await obtainVersion(call, host, version);

  await plane.change(upgradePatch(subject.kind.kind, version));
  if (!options.wait) return { label: subject.label, version };
  const settled = await plane.settle();
  const running = versionsOf(settled).kubernetes;
  const written = (await loadFactReader())(settled).versions.kubernetes;
  if (written !== version && !covers(settled.spec, upgradePatch(subject.kind.kind, version))) {
    const restoreOf = ({ status }: StoredPlane): string =>
      `${status?.restore?.generation} ${status?.restore?.phase}`;
    const who = restoreOf(settled) === restoreOf(resource) ? 'another change to its spec' : 'a restore';
    throw new Error(
      `${subject.label} runs Kubernetes ${written}, since ${who} has set the version back. Upgrade it again with: planeyard upgrade ${subject.label} --version ${version}`,
    );
  }
  if (settled.spec?.sleep) {
    if (written !== version) throw overtakenBySleep(subject.label, 'the upgrade');
    return { label: subject.label, version, settled };
  }
  if (running?.split(/[-+]/)[0] !== version) {
    throw new Error(
      `${subject.label} still runs Kubernetes ${running}, since its API server's image or program is given by name. Change that too.`,
    );
  }
  const { lastSuccess } = (settled.status as { backup?: BackupStatus }).backup ?? {};
  if (current !== version && lastSuccess?.occasion === 'upgrade')
    call.note(`Its backup from before is ${lastSuccess.location}.`);
  return { label: subject.label, version: running, settled };
}
