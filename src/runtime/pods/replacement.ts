import { Stalled, type Waiting } from '../../engine/errors.ts';
import { conditionOf } from '../../kube/conditions.ts';
import type { Manifest } from '../../kube/objects.ts';
import { type Deployment, type Pod, STATEFUL_SET, type StatefulSet } from './kinds.ts';
import { REVISION_ANNOTATION } from './pod-template.ts';

// Another operator's Deployment is rolled in place, so its pods serve until ours are ready. Ours may still fail
// later, as when it wins their lease, so the Deployment keeps their spec for a while and can go back to it.
// A StatefulSet's pod stops before ours starts, so there the way back is all that there is.

type Workload = Deployment | StatefulSet;

const EARLIER_ANNOTATION = 'planeyard.dev/earlier-spec';
const FAILED_ANNOTATION = 'planeyard.dev/replacement-failed';

/** Longer than a lease that its holder did not give up. */
const TRIAL_MS = 180_000;
const MIN_READY_SECONDS = 5;
const FAILED_AFTER_RESTARTS = 2;

type EarlierSpec = Pick<Deployment['spec'], 'replicas' | 'strategy' | 'minReadySeconds' | 'template'>;

interface Failure {
  revision: string;
  cause: string;
}

function revisionOf({ spec }: Workload): string | undefined {
  return spec.template.metadata?.annotations?.[REVISION_ANNOTATION];
}

/** Whether its pods are as another operator wrote them, whoever's label it bears. */
export function runsOthersPods(workload: Workload): boolean {
  return revisionOf(workload) === undefined;
}

export function mayRunOthersPods(workload: Workload): boolean {
  return runsOthersPods(workload) || workload.metadata.annotations?.[EARLIER_ANNOTATION] !== undefined;
}

/** A user who could set these would have us run any pod, whatever the operator's allow-lists say. */
export function withoutTrialAnnotations(annotations: Record<string, string>): Record<string, string> {
  const { [EARLIER_ANNOTATION]: _, [FAILED_ANNOTATION]: __, ...others } = annotations;
  return others;
}

function annotated<T>({ metadata }: Workload, annotation: string): T | undefined {
  try {
    return JSON.parse(metadata.annotations?.[annotation] ?? '') as T;
  } catch {
    return undefined;
  }
}

function withAnnotation(wanted: Manifest, annotation: string, value: object, spec: object): Manifest {
  const annotations = { ...wanted.metadata.annotations, [annotation]: JSON.stringify(value) };
  return {
    ...wanted,
    metadata: { ...wanted.metadata, annotations },
    spec: { ...(wanted.spec as object), ...spec },
  };
}

function isStatefulSet({ kind }: Pick<Workload, 'kind'>): boolean {
  return kind === STATEFUL_SET.kind;
}

function works({ spec, status }: Workload): boolean {
  return spec.replicas !== 0 && Boolean(status?.availableReplicas);
}

/** Its pods may be unready for a moment, as while we replace their store. */
function hasWorked(workload: Workload): boolean {
  return (
    workload.spec.replicas !== 0 && conditionOf(workload, 'Progressing')?.reason === 'NewReplicaSetAvailable'
  );
}

function hasOnlyNewPods({ metadata, status }: Workload): boolean {
  return status?.observedGeneration === metadata.generation && status?.replicas === status?.updatedReplicas;
}

function stalledBy({ cause }: Failure, { kind, metadata }: Workload): Stalled {
  return new Stalled(
    'TakeoverFailed',
    `the earlier operator's pods run again, since ours failed: ${cause}. To try again, change the spec, or remove the annotation ${FAILED_ANNOTATION} from ${kind} ${metadata.name}.`,
  );
}

/** The time in which our pods stand in for another operator's, and have yet to prove themselves. */
export class Replacement {
  private constructor(
    private readonly earlier: EarlierSpec,
    private readonly revision: string,
  ) {}

  /** Undefined if there is nothing to go back to. Throws if this revision has failed. `pods` are of this revision. */
  static of(stored: Workload, revision: string, pods: Pod[], now = Date.now()): Replacement | undefined {
    if (runsOthersPods(stored)) {
      const failure = annotated<Failure>(stored, FAILED_ANNOTATION);
      if (failure?.revision === revision) throw stalledBy(failure, stored);
      if (!failure && !works(stored) && !hasWorked(stored)) return undefined;
      const { replicas, strategy, minReadySeconds, template } = (stored as Deployment).spec;
      const earlier = isStatefulSet(stored)
        ? { template }
        : { replicas, strategy, minReadySeconds, template };
      return new Replacement(earlier, revision);
    }
    const earlier = annotated<EarlierSpec>(stored, EARLIER_ANNOTATION);
    const hasLasted = (pod: Pod): boolean => {
      const ready = pod.status?.conditions?.find(({ type }) => type === 'Ready');
      return ready?.status === 'True' && now - Date.parse(ready.lastTransitionTime ?? '') >= TRIAL_MS;
    };
    // An edit after that is the user's, and must not lead back to pods that know nothing of it.
    const isOver =
      hasOnlyNewPods(stored) &&
      works(stored) &&
      (revisionOf(stored) !== revision || (pods.length > 0 && pods.every(hasLasted)));
    return earlier && !isOver ? new Replacement(earlier, revision) : undefined;
  }

  /** One write both replaces their template and keeps it. */
  onTrial(wanted: Manifest): Manifest {
    const { minReadySeconds = MIN_READY_SECONDS } = wanted.spec as Deployment['spec'];
    return withAnnotation(
      wanted,
      EARLIER_ANNOTATION,
      this.earlier,
      isStatefulSet(wanted) ? {} : { minReadySeconds },
    );
  }

  /** What follows from a rollout that is not done: the error to report, and the way back if it is time to take it. */
  judge(
    wanted: Manifest,
    stored: Workload,
    pods: Pod[],
    why: Waiting | Stalled,
  ): { error: Waiting | Stalled; back?: Manifest } {
    const cause = why.message.replace(/\.$/, '');
    if (!isStatefulSet(stored) && !hasOnlyNewPods(stored)) {
      if (stored.status?.availableReplicas)
        why.message = `${cause}. The earlier operator's pods go on running.`;
      return { error: why };
    }
    // Theirs were stopped to make way, so there is no time to wait for room or for a Deployment's deadline.
    const isDown = isStatefulSet(stored) || (stored as Deployment).spec.strategy?.type === 'Recreate';
    const isLate = (pod: Pod): boolean => {
      const ready = pod.status?.conditions?.find(({ type }) => type === 'Ready');
      const since = ready?.lastTransitionTime ?? pod.metadata.creationTimestamp ?? '';
      return ready?.status !== 'True' && Date.now() - Date.parse(since) >= TRIAL_MS;
    };
    const hasFailed =
      (isDown && (['Unschedulable', 'PodsRefused'].includes(why.reason) || pods.some(isLate))) ||
      why instanceof Stalled ||
      why.reason === 'ImagePull' ||
      conditionOf(stored, 'Progressing')?.reason === 'ProgressDeadlineExceeded' ||
      pods.some(({ status }) =>
        status?.containerStatuses?.some((it) => !it.ready && it.restartCount >= FAILED_AFTER_RESTARTS),
      );
    if (!hasFailed) return { error: why };
    const failure: Failure = { revision: this.revision, cause };
    return {
      error: stalledBy(failure, stored),
      back: withAnnotation(wanted, FAILED_ANNOTATION, failure, this.earlier),
    };
  }
}
