import { describeRef } from '../../kube/objects.ts';
import { secretRef } from '../../kube/secrets.ts';
import { CONTROL_PLANE_KIND } from '../../resources/catalog.ts';
import type { ControlPlane, ControlPlaneSpec } from '../../resources/kubeflex/control-plane-schema.ts';
import { CONTROL_PLANE, isAdopted } from '../../resources/kubeflex/names.ts';
import { checkHooks, hookFieldsOf, type HookOptions, noteRunningHooks } from '../hook-options.ts';
import { editorOf, type Host, openHost } from '../host/host.ts';
import { bootstrapRefOf, moveToHost } from '../kflex.ts';
import { claimOf, ownerFor, selectPlaneContext } from '../plane-context.ts';
import { checkPlane, obtainVersion } from '../preflight.ts';
import type { Session } from '../session.ts';
import { Subject } from '../subject.ts';
import { waitForReady } from '../wait.ts';

interface CreateOptions extends HookOptions {
  type: ControlPlaneSpec['type'];
  backend?: ControlPlaneSpec['backend'];
  /** kflex's name for it. */
  backendType?: ControlPlaneSpec['backend'];
  version?: string;
  workloads?: boolean;
  ifMissing?: boolean;
}

function planeOf(session: Session, name: string, options: CreateOptions): ControlPlane {
  const { type, version, workloads } = options;
  checkPlane(name, version);
  const spec = {
    type,
    backend: options.backend ?? options.backendType ?? (session.asKflex ? 'shared' : undefined),
    version,
    workloads,
    bootstrapSecretRef: type === 'external' ? bootstrapRefOf(name) : undefined,
    ...hookFieldsOf(session, options),
  };
  return { ...CONTROL_PLANE, metadata: { name }, spec };
}

async function checkBootstrap(
  { signal }: Session,
  host: Host,
  { metadata, spec }: ControlPlane,
): Promise<void> {
  if (!spec.bootstrapSecretRef) return;
  const ref = secretRef(spec.bootstrapSecretRef.namespace, spec.bootstrapSecretRef.name);
  if (await host.client.get(ref, { signal })) return;
  throw new Error(
    `There is no ${describeRef(ref)} with the cluster's kubeconfig. Use: planeyard adopt ${metadata.name} --adopted-context CONTEXT`,
  );
}

export async function create(session: Session, name: string, options: CreateOptions): Promise<void> {
  const { signal } = session;
  const wanted = planeOf(session, name, options);
  const subject = new Subject(CONTROL_PLANE_KIND, name);

  const host = await openHost(session);
  const existing = await host.client.get(subject.ref, { signal });
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`${name} is being deleted. Wait for that with: planeyard delete ${name}`);
  }
  if (existing && !options.ifMissing) {
    throw new Error(
      `A plane named ${name} exists already. Select it with "planeyard ctx ${name}", or choose another name.`,
    );
  }
  if (!existing) {
    if (!isAdopted(wanted.spec))
      await editorOf(session).assertFree(name, ownerFor(host, subject), claimOf(session, host));
    await Promise.all([checkHooks(session, host, wanted), checkBootstrap(session, host, wanted)]);
    await obtainVersion(session, host, options.version);
    // Not a POST, which the API server holds for 2 s while the CRD is new.
    await host.client.apply(wanted, { strict: true, signal });
  }
  await moveToHost(session, host);

  const plane = await waitForReady(session, host, subject);
  const context = await selectPlaneContext(session, host, subject, plane);
  noteRunningHooks(session, plane);
  const selected = context === name ? 'its context' : `context ${context}`;
  session.print(`${name} is ready at ${plane.status?.url}, and ${selected} is selected.`);
}
