import { isApiError } from '../../kube/api-error.ts';
import type { StoredPlane } from '../../plane/operations/backups/origin.ts';
import { SIZE_ANNOTATION } from '../../plane/operations/backups/restore-record.ts';
import type { RestoreSpec } from '../../plane/operations/backups/spec.ts';
import type { Host } from '../host.ts';
import { lacksRequests } from '../operate.ts';
import { loadFactReader } from '../record.ts';
import type { Subject } from '../subject.ts';

// A command asks in `spec.requests.restore`, and leaves a manifest's `spec.restore` alone. An operator of release 0.1.0
// has only the latter.

/** Has `write` store the request, as a part of a spec. `older` is the request for an older operator. */
export async function withRestore(
  restore: object,
  write: (spec: object) => Promise<unknown>,
  older = restore,
): Promise<void> {
  await write({ requests: { restore } }).catch((error: unknown) => {
    if (!lacksRequests(error)) throw error;
    return write({ restore: older });
  });
}

/** False if the plane is no longer as it was read. `more` is a merge patch of the spec that goes with the request. */
export function askToRestore(
  host: Host,
  subject: Subject,
  plane: StoredPlane,
  request: RestoreSpec,
  more: object = {},
  annotations?: object,
): Promise<boolean> {
  const replacing = (earlier: RestoreSpec = {}): object => ({
    ...Object.fromEntries(Object.keys(earlier).map((field) => [field, null])),
    ...Object.fromEntries(Object.entries(request).filter(([, value]) => value !== undefined)),
  });
  const { requests, restore } = plane.spec ?? {};
  const write = (spec: object): Promise<unknown> =>
    patch(host, subject, plane, { ...more, ...spec }, annotations);
  return unlessChanged(withRestore(replacing(requests?.restore), write, replacing(restore)));
}

/** Removes the request of this generation, if it is still there. False if the plane is no longer as it was read. */
export async function withdrawRestore(
  host: Host,
  subject: Subject,
  plane: StoredPlane,
  generation: number,
): Promise<boolean> {
  const { requests: { restore: ours, ...others } = {}, restore } = plane.spec ?? {};
  if (ours?.generation === generation) {
    const requests = Object.keys(others).length > 0 ? { restore: null } : null;
    return unlessChanged(patch(host, subject, plane, { requests }));
  }
  if (restore?.generation !== generation || (await loadFactReader())(plane).countsRequests) return true;
  return removeRestoreField(host, subject, plane);
}

/** Removes a manifest's request. False if the plane is no longer as it was read. */
export function removeRestoreField(host: Host, subject: Subject, plane: StoredPlane): Promise<boolean> {
  return unlessChanged(patch(host, subject, plane, { restore: null }));
}

function patch(
  { client }: Host,
  { ref }: Subject,
  { metadata }: StoredPlane,
  spec: object,
  annotations: object = { [SIZE_ANNOTATION]: null },
): Promise<unknown> {
  return client.patch(
    ref,
    { metadata: { resourceVersion: metadata.resourceVersion, annotations }, spec },
    { strict: true },
  );
}

async function unlessChanged(writing: Promise<unknown>): Promise<boolean> {
  try {
    await writing;
    return true;
  } catch (error) {
    if (isApiError(error, 409)) return false;
    throw error;
  }
}
