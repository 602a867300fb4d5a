import { CONTROL_PLANE_KIND } from '../../apis/catalog.ts';
import { POST_CREATE_HOOK } from '../../apis/control-plane/names.ts';
import { until } from '../../kube/until.ts';
import type { StoredPlane } from '../../plane/operations/backups/origin.ts';
import type { RestoreSpec } from '../../plane/operations/backups/spec.ts';
import type { Call } from '../call.ts';
import { editorOf, type Host } from '../host.ts';
import { addPlaneContext, ownerFor } from '../plane-context.ts';
import { checkPlane } from '../preflight.ts';
import type { Resource, Subject } from '../subject.ts';
import { waitForSpec } from '../wait.ts';
import { withRestore } from './restore-request.ts';
import { hooksIn, type Spec } from './spec.ts';

export function checkName(subject: Subject): void {
  if (subject.kind === CONTROL_PLANE_KIND) checkPlane(subject.ref.name, undefined);
}

/** Creates a plane that waits for its data. Returns it once the operator has taken it on, or has said why not. */
export async function createWaiting(
  call: Call,
  host: Host,
  subject: Subject,
  spec: Spec,
  annotations?: Record<string, string>,
): Promise<StoredPlane> {
  const { signal } = call;
  const { apiVersion, kind, name, namespace } = subject.ref;
  await editorOf(call).assertFree(subject.contextName, ownerFor(host, subject));
  for (const hook of hooksIn(spec)) {
    if (!(await host.client.get({ ...POST_CREATE_HOOK, name: hook }, { signal })))
      throw new Error(
        `${subject.label} would need the PostCreateHook ${hook}, which this host lacks. Apply it first.`,
      );
  }
  await withRestore(spec.restore as RestoreSpec, (request) =>
    host.client.create(
      {
        apiVersion,
        kind,
        metadata: { name, namespace, annotations },
        spec: { ...spec, restore: undefined, ...request },
      },
      { strict: true, signal },
    ),
  );
  const seen = (plane: StoredPlane | undefined): StoredPlane | undefined => {
    if (!plane) throw new Error(`${subject.label} was deleted.`);
    return plane.status?.conditions ? plane : undefined;
  };
  return until(host.client, subject.ref, seen, signal);
}

export async function enterPlane(
  call: Call,
  host: Host,
  subject: Subject,
  select: boolean,
): Promise<Resource> {
  const plane = await waitForSpec(call, host, subject);
  await addPlaneContext(call, host, subject, plane, select);
  return plane;
}
