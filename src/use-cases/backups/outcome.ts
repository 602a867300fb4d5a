import { messageOf } from '../../base/errors.ts';
import { until } from '../../kube/until.ts';
import type { StoredPlane } from '../../plane/operations/backups/origin.ts';
import { restoreCommand } from '../../plane/operations/backups/way-back.ts';
import type { Call } from '../call.ts';
import type { Host } from '../host.ts';
import type { Labelled, Resource, Subject } from '../subject.ts';
import { enterPlane } from './new-plane.ts';
import type { Restoring } from './restoring.ts';
import type { Spec } from './spec.ts';

export interface Restored extends Labelled {
  /** The time that its data is of. Unset for an undo that an earlier command asked for. */
  takenAt?: string;
  plane: Resource;
}

interface Attempt {
  host: Host;
  subject: Subject;
  restoring: Restoring;
  takenAt?: string;
  isNew?: boolean;
  /** Sets the versions in `spec`, which is the plane's from before, to those of the new data. */
  patch?: Spec;
  spec?: object;
}

/** `work` returns once the operator has switched. However it ends, the user is told what has become of the data. */
export async function seeThrough(call: Call, attempt: Attempt, work: () => Promise<void>): Promise<Restored> {
  const { host, subject, restoring, takenAt, isNew = false } = attempt;
  const { label, ref } = subject;
  /** A call that was interrupted or timed out ends with that error, and not with ours. */
  const failure = (verdict: string, cause: unknown, more = ''): Error => {
    if (call.signal.aborted) call.note(`${verdict}.${more}`);
    const text = messageOf(cause);
    const ending = /with: planeyard /.test(text) ? text : `${text.replace(/\.$/, '')}.${more}`;
    return new Error(`${verdict}: ${ending}`, { cause });
  };
  const notReady = (cause: unknown): Error => {
    const undo = restoreCommand({ ...ref, metadata: ref }, '--undo');
    const more = isNew ? '' : ` Bring back what it replaced with: ${undo}`;
    return failure(`${label} has the restored data, and is not ready`, cause, more);
  };

  await work().catch(async (cause: unknown) => {
    // Without its request, a new plane would start empty. The first error matters more than one of tidying up.
    if (!isNew) await restoring.withdraw().catch(() => {});
    const fate = await restoring.fate();
    if (fate === 'replaced') throw notReady(cause);
    if (fate === 'unknown') {
      call.note(
        `${label} may still be restored, since the switch to the restored data continues without this command. See: planeyard describe ${label}`,
      );
      throw cause;
    }
    await revertVersions(attempt).catch(() => {});
    const left = isNew
      ? ' It waits for its data: run this command again, or delete it.'
      : ' Its data is as it was.';
    throw failure(`${label} was not restored`, cause, left);
  });
  // A request that has been carried out does no harm if it stays.
  await restoring.withdraw().catch(() => {});
  try {
    const plane = await enterPlane(call, host, subject, isNew);
    await tellOfReplaced(call, attempt, plane);
    return { label, takenAt, plane };
  } catch (cause) {
    throw notReady(cause);
  }
}

/** Otherwise the data that stays would be upgraded, or stall the plane with a version that it cannot go back to. */
async function revertVersions({ host, subject, restoring, patch, spec }: Attempt): Promise<void> {
  const earlier = (changed: unknown, was: unknown): unknown =>
    typeof changed === 'object' && changed
      ? Object.fromEntries(
          Object.entries(changed).map(([key, inner]) => [key, earlier(inner, (was as Spec)[key])]),
        )
      : was;
  if (patch && restoring.hasPatched) await host.client.patch(subject.ref, { spec: earlier(patch, spec) });
}

/** The plane serves already, so nothing here fails the command. */
async function tellOfReplaced(call: Call, { host, subject }: Attempt, ready: StoredPlane): Promise<void> {
  const settled = (plane: StoredPlane | undefined): StoredPlane | undefined => {
    const isMoving = plane?.status?.restore?.replaced?.kept === 'MovingToBackup';
    if (!isMoving || plane.status?.parts?.some(({ state }) => state === 'Blocked')) return plane ?? ready;
    call.step(subject.label, 'restore', 'it serves; backing up what was replaced');
    return undefined;
  };
  const plane = await until(host.client, subject.ref, settled, call.signal).catch(() => ready);
  call.endProgress(subject.label);
  const { kept, message } = plane.status?.restore?.replaced ?? {};
  if (!message) return;
  call.note(kept === 'Lost' ? message : `${message} Bring it back with: ${restoreCommand(plane, '--undo')}`);
}
