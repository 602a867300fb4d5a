import { CONTROL_PLANE_KIND } from '../apis/catalog.ts';
import type { ControlPlane, ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { CONTROL_PLANE, isAdopted, PLANE_POOL } from '../apis/control-plane/names.ts';
import { claimProblems } from '../apis/plane-pool/membership.ts';
import type { PlanePool } from '../apis/plane-pool/pool-schema.ts';
import { parseDuration } from '../base/duration.ts';
import { isReady } from '../engine/managed.ts';
import { describeRef } from '../kube/objects.ts';
import { secretRef } from '../kube/secrets.ts';
import type { Call } from './call.ts';
import { checkHooks, hookFieldsOf, type HookOptions, noteRunningHooks } from './hooks.ts';
import { editorOf, type Host, openHost, placeAsked } from './host.ts';
import { bootstrapRefOf, moveToHost } from './kflex.ts';
import { claimOf, ownerFor, selectPlaneContext } from './plane-context.ts';
import { checkPlane, obtainVersion } from './preflight.ts';
import { readyMessageOf, type Resource, Subject } from './subject.ts';
import { waitForReady, waitUntilUsable } from './wait.ts';

export interface NewPlaneOptions
  extends HookOptions, Partial<Pick<ControlPlaneSpec, 'type' | 'backend' | 'version' | 'workloads'>> {
  fromPool?: string;
  ttl?: string;
  sleepAfter?: string;
}

/** A plane with only the fields that were asked for. */
export interface PlaneRequest {
  name: string;
  spec: Partial<ControlPlaneSpec>;
}

/** Returns once the plane is Ready, with the name of the context that is now selected. */
export async function create(
  call: Call,
  name: string,
  options: NewPlaneOptions & { ifMissing?: boolean },
): Promise<{ plane: Resource; context: string }> {
  const wanted = requestOf(call, name, options);
  // KubeFlex's scripts look for its first words.
  if (call.asKflex && wanted.spec.type === 'ocm')
    call.note('WARNING: OCM-type control plane is deprecated in KubeFlex. planeyard goes on serving it.');
  const subject = new Subject(CONTROL_PLANE_KIND, name);
  const host = await openHost(call);
  const existing = await host.client.get(subject.ref, { signal: call.signal });
  if (existing?.metadata.deletionTimestamp)
    throw new Error(`${name} is being deleted. Wait for that with: planeyard delete ${name}`);
  if (existing && !options.ifMissing) {
    throw new Error(
      `A plane named ${name} exists already. Select it with "planeyard ctx ${name}", or choose another name.`,
    );
  }
  if (!existing) {
    if (!isAdopted(wanted.spec))
      await editorOf(call).assertFree(name, ownerFor(host, subject), claimOf(call, host));
    await submitPlane(call, host, wanted);
  }
  await moveToHost(call, host);
  const plane = await (call.asKflex && !options.waitForHooks ? waitUntilUsable : waitForReady)(
    call,
    host,
    subject,
  );
  if (!isReady(plane)) call.note(`warning: ${name} is not Ready: ${readyMessageOf(plane)}`);
  const context = await selectPlaneContext(call, host, subject, plane);
  noteRunningHooks(call, plane);
  return { plane, context };
}

/** Refuses what is wrong whatever the host. */
export function requestOf(call: Call, name: string, options: NewPlaneOptions): PlaneRequest {
  const { type, backend, version, workloads, fromPool: pool, ttl, sleepAfter } = options;
  checkPlane(name, version);
  const spec = {
    type,
    backend,
    version,
    workloads,
    pool,
    ttl: ttl === undefined ? undefined : durationOf(ttl),
    sleepAfter: sleepAfter === undefined ? undefined : durationOf(sleepAfter),
    bootstrapSecretRef: type === 'external' ? bootstrapRefOf(name) : undefined,
    ...hookFieldsOf(call, options),
  };
  return { name, spec: Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== undefined)) };
}

/** The API takes hours, minutes and seconds, and the command line other units too. */
function durationOf(text: string): string {
  const seconds = Math.ceil(parseDuration(text) / 1000);
  return /^(\d+[hms])+$/.test(text) ? text : `${Math.floor(seconds / 3600)}h${seconds % 3600}s`;
}

export async function submitPlane(call: Call, host: Host, request: PlaneRequest): Promise<void> {
  const spec = await completed(call, host, request.spec);
  const plane: ControlPlane = { ...CONTROL_PLANE, metadata: { name: request.name }, spec };
  await Promise.all([checkHooks(call, host, plane), checkBootstrap(call, host, plane)]);
  await obtainVersion(call, host, request.spec.version);
  // Not a POST, which the API server holds for 2 s while the CRD is new.
  await host.client.apply(plane, { strict: true, signal: call.signal });
}

async function completed(call: Call, host: Host, asked: PlaneRequest['spec']): Promise<ControlPlaneSpec> {
  const { signal, asKflex } = call;
  const { pool: name } = asked;
  if (name === undefined) return { type: 'k8s', backend: asKflex ? 'shared' : undefined, ...asked };
  const pool = await host.client.get<PlanePool>({ ...PLANE_POOL, name }, { signal });
  if (!pool) {
    const { place, flag, hint } = await placeAsked(call, host);
    throw new Error(
      `There is no pool "${name}" ${place}. See what there is with: planeyard pool list${flag}${hint}`,
    );
  }
  const spec = { ...pool.spec.template, ...asked };
  const problems = claimProblems(spec, name, pool.spec.template);
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return spec;
}

async function checkBootstrap({ signal }: Call, host: Host, { metadata, spec }: ControlPlane): Promise<void> {
  if (!spec.bootstrapSecretRef) return;
  const ref = secretRef(spec.bootstrapSecretRef.namespace, spec.bootstrapSecretRef.name);
  if (await host.client.get(ref, { signal })) return;
  throw new Error(
    `There is no ${describeRef(ref)} with the cluster's kubeconfig. Use: planeyard adopt ${metadata.name} --adopted-context CONTEXT`,
  );
}
