import type { IContainer, IContainerStateWaiting, IContainerStatus } from 'kubernetes-models/v1';
import { sameJson } from '../base/digest.ts';
import { inSeconds } from '../engine/conditions.ts';
import { amountOf } from '../kube/quantity.ts';
import type { Behaviour } from './behaviour.ts';
import type { Pod } from './kinds.ts';
import { configProblem, describeForKubelet, imageProblem, type Surroundings } from './obstacles.ts';

// One container's life. All that it needs of the past is in its status, so a simulator that starts anew goes on from there.

export type RestartPolicy = 'Always' | 'OnFailure' | 'Never';

/** What the containers of a pod share during one look at it. */
export interface Moment {
  pod: Pod;
  now: number;
  /** When the pod's node took it on. */
  startTime: string;
  around: Surroundings;
  /** Whether this long has passed since a time in a status. If not, the pod is looked at again when it has. */
  isPast: (since: string | undefined, delayMs: number) => boolean;
  warn: (reason: string, message: string) => void;
}

const FIRST_BACKOFF_MS = 10_000;
const LAST_BACKOFF_MS = 300_000;
/** After a run this long, a container is restarted at once. */
const HEALTHY_RUN_MS = 600_000;
const PULL_ERROR_SHOWN_MS = 2000;

export class SimulatedContainer {
  status: IContainerStatus;

  constructor(
    private readonly moment: Moment,
    readonly spec: IContainer,
    readonly policy: RestartPolicy,
    private readonly behaviour: Behaviour,
    /** With no annotation, it ends by itself. */
    private readonly isTask: boolean,
    stored: IContainerStatus[] | undefined,
  ) {
    const firstReason = moment.pod.spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating';
    const { name, image = '' } = spec;
    this.status = stored?.find((it) => it.name === name) ?? {
      name,
      image,
      imageID: '',
      ready: false,
      started: false,
      restartCount: 0,
      state: { waiting: { reason: firstReason } },
      lastState: {},
    };
  }

  /** It has ended, and is not restarted. */
  get isDone(): boolean {
    const { exitCode } = this.status.state?.terminated ?? {};
    return (
      exitCode !== undefined && (this.policy === 'Never' || (this.policy === 'OnFailure' && exitCode === 0))
    );
  }

  get hasSucceeded(): boolean {
    return this.status.state?.terminated?.exitCode === 0;
  }

  get hasEverRun(): boolean {
    return !this.status.state?.waiting || this.status.lastState?.terminated !== undefined;
  }

  /** Takes every step that is due. The back-off ends the loop of one that exits at once. */
  advance(): void {
    for (let before; before !== this.status;) {
      before = this.status;
      const { waiting, running } = before.state ?? {};
      if (waiting) this.tryToStart(waiting);
      else if (running) this.run(running.startedAt);
      else if (!this.isDone) this.status = { ...before, state: { waiting: {} }, lastState: before.state };
    }
  }

  /** As on SIGTERM. Returns false while it lingers. */
  stop(since: string, graceMs: number, exitCode: number): boolean {
    const { running, terminated } = this.status.state ?? {};
    const lingersMs = this.behaviour['stop-after'] ?? 0;
    if (terminated) return true;
    if (running && !this.moment.isPast(since, Math.min(lingersMs, graceMs))) return false;
    if (running) this.exit(lingersMs > graceMs ? 137 : exitCode);
    else if (this.hasEverRun) this.status = { ...this.status, state: this.status.lastState, lastState: {} };
    else this.exit(137, 'ContainerStatusUnknown');
    return true;
  }

  /** Undefined for one that runs until it is stopped. */
  private get ending(): { afterMs: number; exitCode: number; reason?: string } | undefined {
    const { 'run-for': runFor, 'exit-code': exitCode, memory = 0 } = this.behaviour;
    const afterMs = runFor ?? this.behaviour['ready-after'] ?? 0;
    if (memory > amountOf(this.spec.resources?.limits?.memory ?? Infinity))
      return { afterMs, exitCode: 137, reason: 'OOMKilled' };
    const lasts = !this.isTask && runFor === undefined && exitCode === undefined;
    return lasts ? undefined : { afterMs, exitCode: exitCode ?? 0 };
  }

  private tryToStart(waiting: IContainerStateWaiting): void {
    const { status, spec, moment } = this;
    const obstacle = this.pullObstacle() ?? this.backOff() ?? this.configObstacle();
    if (obstacle) {
      if (obstacle.reason !== waiting.reason || obstacle.message !== waiting.message)
        this.status = { ...status, state: { waiting: obstacle } };
      return;
    }
    const restartCount = status.restartCount + Number(this.hasEverRun);
    this.status = {
      ...status,
      image: spec.image ?? '',
      imageID: spec.image ?? '',
      containerID: `simulated://${moment.pod.metadata.uid}-${spec.name}-${restartCount}`,
      restartCount,
      state: { running: { startedAt: inSeconds(new Date(moment.now)) } },
    };
  }

  private pullObstacle(): IContainerStateWaiting | undefined {
    const { spec, moment } = this;
    const invalid = imageProblem(spec);
    if (invalid) {
      moment.warn('InspectFailed', invalid);
      return { reason: 'InvalidImageName', message: invalid };
    }
    if (!this.behaviour['pull-error']) return undefined;
    const message = `failed to pull and unpack image "${spec.image}": the pod's annotation pull-error says so`;
    moment.warn('Failed', `Failed to pull image "${spec.image}": ${message}`);
    return moment.isPast(moment.startTime, PULL_ERROR_SHOWN_MS)
      ? {
          reason: 'ImagePullBackOff',
          message: `Back-off pulling image "${spec.image}": ErrImagePull: ${message}`,
        }
      : { reason: 'ErrImagePull', message };
  }

  /** One whose annotation was mended starts at once, so that a test need not wait. */
  private backOff(): IContainerStateWaiting | undefined {
    const { status, spec, moment, ending } = this;
    const { startedAt = '', finishedAt = '' } = status.lastState?.terminated ?? {};
    const endsAgain = ending && (this.policy === 'Always' || ending.exitCode !== 0);
    if (
      status.restartCount === 0 ||
      !endsAgain ||
      Date.parse(finishedAt) - Date.parse(startedAt) > HEALTHY_RUN_MS
    )
      return undefined;
    const delayMs = Math.min(FIRST_BACKOFF_MS * 2 ** (status.restartCount - 1), LAST_BACKOFF_MS);
    if (moment.isPast(finishedAt, delayMs)) return undefined;
    const [minutes, seconds] = [Math.floor(delayMs / 60_000), (delayMs / 1000) % 60];
    const pod = describeForKubelet(moment.pod);
    moment.warn('BackOff', `Back-off restarting failed container ${spec.name} in pod ${pod}`);
    return {
      reason: 'CrashLoopBackOff',
      message: `back-off ${minutes ? `${minutes}m` : ''}${seconds}s restarting failed container=${spec.name} pod=${pod}`,
    };
  }

  private configObstacle(): IContainerStateWaiting | undefined {
    const { pod, around, warn } = this.moment;
    const message = configProblem(pod, this.spec, around);
    if (message) warn('Failed', `Error: ${message}`);
    return message ? { reason: 'CreateContainerConfigError', message } : undefined;
  }

  private run(startedAt: string | undefined): void {
    const { status, spec, moment, ending } = this;
    if (status.image !== spec.image) {
      this.exit(0);
      this.status = { ...this.status, state: { waiting: {} }, lastState: this.status.state };
      return;
    }
    if (ending && moment.isPast(startedAt, ending.afterMs)) return this.exit(ending.exitCode, ending.reason);
    const ready = moment.isPast(startedAt, this.behaviour['ready-after'] ?? 0);
    const started = ready || !spec.startupProbe;
    // The API server lets a pod be resized only if its status has these.
    const { resources = {} } = spec;
    if (ready !== status.ready || started !== status.started || !sameJson(resources, status.resources))
      this.status = { ...status, ready, started, resources };
  }

  private exit(exitCode: number, reason = exitCode === 0 ? 'Completed' : 'Error'): void {
    const { status } = this;
    const finishedAt = inSeconds(new Date(this.moment.now));
    const { startedAt = finishedAt } = status.state?.running ?? {};
    const terminated = { exitCode, reason, startedAt, finishedAt, containerID: status.containerID };
    this.status = { ...status, ready: false, started: false, state: { terminated } };
  }
}
