import type { IContainer, IContainerStatus, IPodCondition, IPodStatus } from 'kubernetes-models/v1';
import { inSeconds } from '../engine/conditions.ts';
import { holds } from '../kube/conditions.ts';
import { type PodBehaviour, podBehaviourOf } from './behaviour.ts';
import { type Moment, type RestartPolicy, SimulatedContainer } from './containers.ts';
import { isFinished, type Pod, runsToCompletion } from './kinds.ts';
import { mountProblems, type Surroundings } from './obstacles.ts';

// The status that a kubelet would write next. It is pure: the pod, its surroundings and the time decide it.

export interface Placement extends Surroundings {
  hostIP: string;
  /** Called once for a pod, when its volumes are there. */
  newPodIP(): string;
}

export interface Step {
  status: IPodStatus;
  warnings: { reason: string; message: string }[];
  wakeAt?: number;
}

type Verdict = Pick<IPodCondition, 'status' | 'reason' | 'message'>;

const SIGTERM_CODE = 143;
const MOUNT_PATIENCE_MS = 2000;
const DEADLINE_MESSAGE = 'Pod was active on the node longer than the specified deadline';

export function behaviourOf({ metadata, spec }: Pod): PodBehaviour {
  const all = [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])];
  return podBehaviourOf(
    metadata.annotations,
    all.map(({ name }) => name),
  );
}

export function nextStep(pod: Pod, placement: Placement, now: number): Step {
  return isFinished(pod)
    ? { status: pod.status, warnings: [] }
    : new SimulatedPod(pod, placement, now).step();
}

const isSidecar = ({ policy }: SimulatedContainer): boolean => policy === 'Always';
const namesOf = (containers: SimulatedContainer[]): string =>
  containers.map(({ spec }) => spec.name).join(' ');

class SimulatedPod implements Moment {
  readonly startTime: string;
  private readonly init: SimulatedContainer[];
  private readonly main: SimulatedContainer[];
  private readonly debug: SimulatedContainer[];
  private readonly warnings: Step['warnings'] = [];
  private wakeAt?: number;

  constructor(
    readonly pod: Pod,
    readonly around: Placement,
    readonly now: number,
  ) {
    const { spec, status } = pod;
    const { initContainers = [], ephemeralContainers = [], restartPolicy = 'Always' } = spec;
    this.startTime = status.startTime ?? inSeconds(new Date(now));
    const behaviour = behaviourOf(pod);
    for (const problem of behaviour.problems) this.warn('InvalidAnnotation', problem);
    const simulate = (
      list: IContainer[],
      usual: RestartPolicy,
      stored?: IContainerStatus[],
    ): SimulatedContainer[] =>
      list.map((it) => {
        const policy = (it.restartPolicy as RestartPolicy | undefined) ?? usual;
        const isMain = list === spec.containers;
        const isTask = policy !== 'Always' && (list === initContainers || (isMain && runsToCompletion(pod)));
        return new SimulatedContainer(this, it, policy, behaviour.of(it.name, isMain), isTask, stored);
      });
    this.init = simulate(
      initContainers,
      restartPolicy === 'Never' ? 'Never' : 'OnFailure',
      status.initContainerStatuses,
    );
    this.main = simulate(spec.containers, restartPolicy, status.containerStatuses);
    this.debug = simulate(ephemeralContainers, 'Never', status.ephemeralContainerStatuses);
  }

  readonly warn: Moment['warn'] = (reason, message) => this.warnings.push({ reason, message });

  readonly isPast: Moment['isPast'] = (since = '', delayMs) => {
    // A status has whole seconds, and a delay must not end early.
    const due = delayMs === 0 ? 0 : Date.parse(since) + delayMs + 999;
    if (due > this.now) this.wakeAt = Math.min(this.wakeAt ?? due, due);
    return !(due > this.now);
  };

  step(): Step {
    const { pod, around, init, main, debug } = this;
    const { activeDeadlineSeconds = 0 } = pod.spec;
    const isLate = activeDeadlineSeconds > 0 && this.isPast(this.startTime, activeDeadlineSeconds * 1000);
    const isEnding = isLate || pod.metadata.deletionTimestamp !== undefined;
    const podIP = pod.status.podIP ?? (isEnding ? undefined : this.makeSandbox());
    if (podIP && !isEnding) this.runContainers();
    const phase = isEnding ? this.stopContainers(isLate) : this.phase();
    const isOver = isFinished({ status: { phase } });
    if (isOver) for (const sidecar of init.filter((it) => it.hasEverRun)) sidecar.stop(this.startTime, 0, 0);
    if (isLate) this.warn('DeadlineExceeded', DEADLINE_MESSAGE);

    const statusesOf = (list: SimulatedContainer[]): IContainerStatus[] | undefined =>
      list.length > 0 ? list.map(({ status }) => status) : undefined;
    const status: IPodStatus = {
      ...pod.status,
      ...(isLate && { reason: 'DeadlineExceeded', message: DEADLINE_MESSAGE }),
      ...(podIP && { podIP, podIPs: [{ ip: podIP }] }),
      phase,
      startTime: this.startTime,
      hostIP: around.hostIP,
      hostIPs: [{ ip: around.hostIP }],
      conditions: this.conditions(phase, podIP !== undefined && !isOver),
      // An init container is ready when it has done its work, and not while it runs.
      initContainerStatuses:
        init.length > 0
          ? init.map((it) => (isSidecar(it) ? it.status : { ...it.status, ready: it.hasSucceeded }))
          : undefined,
      containerStatuses: statusesOf(main),
      ephemeralContainerStatuses: statusesOf(debug),
    };
    return { status, warnings: this.warnings, wakeAt: isOver ? undefined : this.wakeAt };
  }

  /** Returns the pod's address, once its volumes can be mounted. */
  private makeSandbox(): string | undefined {
    const { pod, around } = this;
    const problems = mountProblems(pod, around);
    // Its claim or Secret may have been made a moment ago, and not be in our cache yet.
    if (problems.length > 0 && this.isPast(this.startTime, MOUNT_PATIENCE_MS))
      for (const problem of problems) this.warn('FailedMount', problem);
    if (problems.length > 0) return undefined;
    return pod.spec.hostNetwork ? around.hostIP : around.newPodIP();
  }

  /** The init containers that the main ones still wait for. Once those may start, a sidecar that crashes holds up nothing. */
  private incomplete(): SimulatedContainer[] {
    if (this.pod.status.podIP && holds(this.pod, 'Initialized')) return [];
    return this.init.filter((it) => (isSidecar(it) ? !it.status.started : !it.hasSucceeded));
  }

  private runContainers(): void {
    for (const container of this.debug) container.advance();
    for (const container of this.init) {
      container.advance();
      if (this.incomplete().includes(container)) return;
    }
    for (const container of this.main) container.advance();
  }

  private stopContainers(isLate: boolean): IPodStatus['phase'] {
    const { deletionTimestamp = this.startTime, deletionGracePeriodSeconds = 0 } = this.pod.metadata;
    const graceMs = deletionGracePeriodSeconds * 1000;
    // The deletion's time is the end of its grace period.
    const since = inSeconds(new Date(Date.parse(deletionTimestamp) - graceMs));
    // A server ends in good order, and a task is cut short.
    const stop = (it: SimulatedContainer): boolean =>
      it.stop(since, graceMs, it.policy === 'Always' ? 0 : SIGTERM_CODE);
    const isStopped = this.main.map(stop).every(Boolean) && this.init.toReversed().every(stop);
    if (!isStopped) return this.pod.status.phase;
    return !isLate && this.main.every((it) => it.hasSucceeded) ? 'Succeeded' : 'Failed';
  }

  private phase(): IPodStatus['phase'] {
    const { init, main } = this;
    if (init.some((it) => it.isDone && !it.hasSucceeded)) return 'Failed';
    if (!main.every((it) => it.hasEverRun)) return 'Pending';
    if (!main.every((it) => it.isDone)) return 'Running';
    return main.every((it) => it.hasSucceeded) ? 'Succeeded' : 'Failed';
  }

  private conditions(phase: IPodStatus['phase'], hasSandbox: boolean): IPodCondition[] {
    const stored = this.pod.status.conditions ?? [];
    const unless = (reason: string, message: string | false): Verdict =>
      message ? { status: 'False', reason, message } : { status: 'True' };
    const incomplete = namesOf(this.incomplete());
    const unready = namesOf([...this.init.filter(isSidecar), ...this.main].filter((it) => !it.status.ready));
    const containersReady: Verdict = isFinished({ status: { phase } })
      ? { status: 'False', reason: phase === 'Failed' ? 'PodFailed' : 'PodCompleted' }
      : unless('ContainersNotReady', unready && `containers with unready status: [${unready}]`);
    const ours: Record<string, Verdict> = {
      PodReadyToStartContainers: { status: hasSandbox ? 'True' : 'False' },
      Initialized:
        phase === 'Succeeded'
          ? { status: 'True', reason: 'PodCompleted' }
          : unless(
              'ContainersNotInitialized',
              incomplete && `containers with incomplete status: [${incomplete}]`,
            ),
      Ready:
        containersReady.status === 'True'
          ? unless('ReadinessGatesNotReady', this.closedGates())
          : containersReady,
      ContainersReady: containersReady,
      PodScheduled: { status: 'True' },
    };
    const stamped = Object.entries(ours).map(([type, verdict]): IPodCondition => {
      const before = stored.find((it) => it.type === type);
      if (before?.status !== verdict.status)
        return { type, ...verdict, lastTransitionTime: inSeconds(new Date(this.now)) };
      return { ...before, reason: verdict.reason, message: verdict.message };
    });
    return [...stored.filter(({ type }) => !Object.hasOwn(ours, type)), ...stamped];
  }

  private closedGates(): string {
    const { spec, status } = this.pod;
    return (spec.readinessGates ?? [])
      .flatMap(({ conditionType: gate }) => {
        const value = status.conditions?.find(({ type }) => type === gate)?.status;
        if (value === undefined)
          return `corresponding condition of pod readiness gate "${gate}" does not exist.`;
        return value === 'True'
          ? []
          : `the status of pod readiness gate "${gate}" is not "True", but ${value}`;
      })
      .join(', ');
  }
}
