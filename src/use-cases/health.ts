import { parseDuration } from '../base/duration.ts';
import { currentCondition, isReady } from '../engine/managed.ts';
import { holds } from '../kube/conditions.ts';
import { IDLE } from '../plane/operations/idle/names.ts';
import { readyMessageOf, type Resource } from './subject.ts';

// How a resource is doing, in one word and a few sentences. `describe`, `list`, `doctor` and the console all go by this.

export type State = 'Ready' | 'Idle' | 'Asleep' | 'Starting' | 'Deleting' | 'NotReady' | 'Stalled';

export interface Problem {
  reason: string;
  message: string;
}

export interface Health {
  state: State;
  /** What is wrong, or what it waits for. The worst comes first. */
  problems: Problem[];
}

/** Conditions that say nothing new, or whose False is a warning. */
const NOT_WARNINGS = new RegExp(`^(Synced|Stalled|${IDLE}|.*Ready)$`);
/** Upstream's own kinds have conditions that are True in good times. */
const UPSTREAMS = /^(Applied|Available|Progressing|ValidFeatureGates|.*Degraded)$/;
/** A first start that takes longer has a problem. */
const START_MS = 5 * 60_000;

function stateOf(resource: Resource, now: number): State {
  const { metadata, spec, status } = resource;
  if (currentCondition(resource, 'Stalled')) return 'Stalled';
  if (metadata.deletionTimestamp) return 'Deleting';
  if (spec?.sleep) return 'Asleep';
  if (isReady(resource)) return holds(resource, IDLE) ? 'Idle' : 'Ready';
  const isNew = now - Date.parse(metadata.creationTimestamp ?? '') < START_MS && !status?.firstStart?.done;
  const hasChanged = status?.conditions !== undefined && !currentCondition(resource, 'Ready');
  return isNew || hasChanged ? 'Starting' : 'NotReady';
}

export function healthOf(resource: Resource, now = Date.now()): Health {
  const state = stateOf(resource, now);
  const { reason = state, message = readyMessageOf(resource) } = currentCondition(resource, 'Stalled') ?? {};
  const cause = ['Ready', 'Idle', 'Asleep'].includes(state) ? [] : [{ reason, message }];
  const warnings = (resource.status?.conditions ?? []).filter(({ type, status, message: text }) =>
    /.Ready$/.test(type)
      ? status === 'False' && state === 'Ready'
      : status === 'True' && text && !NOT_WARNINGS.test(type) && !UPSTREAMS.test(type),
  );
  return {
    state,
    problems: [...cause, ...warnings.map(({ type, message: text }) => ({ reason: type, message: text }))],
  };
}

/** When its `ttl` deletes it. */
export function deletionTimeOf({ metadata, spec }: Resource): string | undefined {
  return (
    spec?.ttl &&
    new Date(Date.parse(metadata.creationTimestamp ?? '') + parseDuration(spec.ttl)).toISOString()
  );
}

export function nodesOf({ spec, status }: Resource): string {
  const { workers, ready, versions = {} } = status?.nodes ?? {};
  const kubelets = Object.entries(versions).map(([version, count]) => `${count} on ${version}`);
  const { count } = spec?.nodes?.simulated ?? {};
  const real = workers
    ? `${ready} of ${workers} workers Ready (${kubelets.join(', ')})`
    : workers === 0 && 'no workers yet';
  return [real, count !== undefined && `${count} simulated`].filter(Boolean).join('; ');
}
