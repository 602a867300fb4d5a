import type { ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { STORE_WARNINGS } from '../apis/data-store/names.ts';
import { CLAIMED } from '../apis/plane-pool/membership.ts';
import { currentCondition, isReady } from '../engine/managed.ts';
import { firstProblem, type PartState } from '../engine/part-state.ts';
import { secretRef } from '../kube/secrets.ts';
import { until } from '../kube/until.ts';
import { IDLE } from '../plane/operations/idle/names.ts';
import type { ASLEEP } from '../plane/operations/sleep.ts';
import type { Call } from './call.ts';
import type { Host } from './host.ts';
import { readyMessageOf, type Resource, type Subject } from './subject.ts';

// A stall that was there before we looked may have been fixed since, so the operator gets time to try again.
const EARLIER_STALL_PATIENCE_MS = 15_000;

const UNSEEN: PartState[] = [{ name: 'operator', state: 'Waiting', message: 'has not reconciled this yet' }];
const STANDARD_CONDITIONS = ['Ready', 'Synced', 'Stalled', IDLE];

// Not the operation's own check, whose module would bring the schemas into the start of every command.
function isAsleep(plane: Resource): boolean {
  const parts = partsOf(plane);
  // A plane in KubeFlex's form gets its parts one write before the conditions that follow from them.
  const hasCaughtUp = currentCondition(plane, 'Ready')?.message.endsWith(firstProblem(parts)?.message ?? '');
  return hasCaughtUp === true && parts.some(({ reason }) => reason === ('Asleep' satisfies typeof ASLEEP));
}

function partsOf(resource: Resource): PartState[] {
  return currentCondition(resource, 'Ready') ? (resource.status?.parts ?? []) : UNSEEN;
}

/** Follows a resource's parts until it is Ready. Fails as soon as a person must act. */
export function waitForReady(call: Call, host: Host, subject: Subject, warns = true): Promise<Resource> {
  const isThere = (resource: Resource): boolean => {
    if (resource.spec?.sleep)
      throw new Error(`${subject.label} is asleep. Wake it with: planeyard wake ${subject.label}`);
    return isReady(resource);
  };
  return follow(call, host, subject, isThere, warns);
}

/** Like `waitForReady`, but as in kflex, a hook that is missing or has failed holds nothing up. */
export function waitUntilUsable(call: Call, host: Host, subject: Subject): Promise<Resource> {
  const isStuck = ({ name, state, reason }: PartState): boolean =>
    name.startsWith('hook-') && (state === 'Stalled' || reason === 'HookMissing');
  // A hook is tried only once the plane is usable.
  return follow(call, host, subject, (resource) => isReady(resource) || partsOf(resource).some(isStuck));
}

/** Like `waitForReady`, but a plane from a pool counts once its API is the caller's, unless it has hooks to run. */
export function waitUntilServing(call: Call, host: Host, subject: Subject): Promise<Resource> {
  const isHandedOver = (resource: Resource): boolean => {
    const { postCreateHook, postCreateHooks } = resource.spec as Partial<ControlPlaneSpec>;
    return (
      !postCreateHook &&
      !postCreateHooks?.length &&
      partsOf(resource).some(({ reason }) => reason === CLAIMED)
    );
  };
  return follow(call, host, subject, (resource) => isReady(resource) || isHandedOver(resource));
}

/** Like `waitForReady`, but a plane that is to sleep is waited for until it does. */
export function waitForSpec(call: Call, host: Host, subject: Subject): Promise<Resource> {
  return follow(call, host, subject, (resource) => (resource.spec?.sleep ? isAsleep : isReady)(resource));
}

async function follow(
  call: Call,
  host: Host,
  subject: Subject,
  isThere: (resource: Resource) => boolean,
  warns = true,
): Promise<Resource> {
  const impatient = new AbortController();
  let patience: NodeJS.Timeout | undefined;
  let sawProgress = false;
  const check = (resource: Resource | undefined): Resource | undefined => {
    if (!resource || resource.metadata.deletionTimestamp) throw new Error(`${subject.label} was deleted.`);
    if (isThere(resource) && !sawProgress && !patience) return resource;
    if (isAsleep(resource)) {
      call.endProgress(subject.label);
      return resource;
    }
    // The others would only say that they are stopped.
    const shown = partsOf(resource).filter(({ name }) => !resource.spec?.sleep || name === 'sleep');
    call.progress(subject.label, shown);
    const stalled = currentCondition(resource, 'Stalled');
    if (stalled && !isThere(resource)) {
      const error = new Error(`${subject.label} is not ready: ${stalled.message}`);
      if (sawProgress) throw error;
      patience ??= setTimeout(() => impatient.abort(error), EARLIER_STALL_PATIENCE_MS);
    } else {
      sawProgress = true;
      clearTimeout(patience);
    }
    return isThere(resource) ? resource : undefined;
  };
  try {
    const resource = await until(
      host.client,
      subject.ref,
      check,
      AbortSignal.any([call.signal, impatient.signal]),
    );
    for (const { type, status, message } of (warns && resource.status?.conditions) || []) {
      if (type.endsWith('Ready') && status === 'True') continue;
      // It is of the store, and no news after the plane's first start.
      if (type === STORE_WARNINGS.isolation && resource.metadata.generation !== 1) continue;
      // Another operator's conditions are there in good times too, with nothing to say.
      if (message && !STANDARD_CONDITIONS.includes(type)) call.note(`warning: ${subject.label}: ${message}`);
    }
    return resource;
  } finally {
    clearTimeout(patience);
  }
}

export async function waitUntilGone(
  call: Call,
  host: Host,
  subject: Subject,
  uid: string | undefined,
): Promise<void> {
  const check = (resource: Resource | undefined): true | undefined => {
    if (!resource || resource.metadata.uid !== uid) return true;
    const deleting = currentCondition(resource, 'Ready')?.reason === 'Deleting';
    const stalled = deleting && currentCondition(resource, 'Stalled');
    if (stalled)
      throw new Error(`${subject.label} is marked for deletion, but stays for now: ${stalled.message}`);
    const message = `waits for ${resource.metadata.finalizers?.join(', ')}`;
    call.progress(
      subject.label,
      deleting ? partsOf(resource) : [{ name: 'deletion', state: 'Waiting', message }],
    );
    return undefined;
  };
  await until(host.client, subject.ref, check, call.signal);
  call.endProgress(subject.label);
}

/** Lets every task finish, so that one failure does not hide the others. */
export async function allOf<T>(tasks: Promise<T>[]): Promise<T[]> {
  const failures = (await Promise.allSettled(tasks)).flatMap((outcome): unknown[] =>
    outcome.status === 'rejected' ? [outcome.reason] : [],
  );
  if (failures.length > 0) throw failures.length === 1 ? failures[0] : new AggregateError(failures);
  return Promise.all(tasks);
}

/** Credentials are needed most when a plane is not Ready, so that is only a warning. */
export async function waitForKubeconfig(
  call: Call,
  host: Host,
  subject: Subject,
  found: Resource,
): Promise<Resource> {
  const hasKubeconfig = ({ status }: Resource): boolean => status?.secretRef !== undefined;
  const isThere = (resource: Resource): boolean => hasKubeconfig(resource) || isReady(resource);
  const plane = hasKubeconfig(found) ? found : await follow(call, host, subject, isThere);
  if (isReady(plane)) return plane;
  const { namespace = '', name = '' } = plane.status?.secretRef ?? {};
  if (!(await host.client.get(secretRef(namespace, name), { signal: call.signal })))
    return waitForSpec(call, host, subject);
  const { label } = subject;
  call.endProgress(label);
  call.note(
    plane.spec?.sleep
      ? `${label} is asleep. Wake it with: planeyard wake ${label}`
      : `warning: ${label} is not Ready: ${readyMessageOf(plane)}`,
  );
  return plane;
}

/** For a use case that needs only the plane's API, which may work while another part is broken. */
export async function waitForApi(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<Resource> {
  const answers =
    resource.status?.secretRef &&
    (resource.spec?.sleep ||
      partsOf(resource).some(({ name, state }) => name === 'api' && state === 'Ready'));
  return answers ? resource : waitForReady(call, host, subject);
}
