import { CONTROL_PLANE_KIND } from '../apis/catalog.ts';
import type { ControlPlane, ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { CONTROL_PLANE, isAdopted, PLANE_POOL } from '../apis/control-plane/names.ts';
import { claimProblems } from '../apis/plane-pool/membership.ts';
import type { PlanePool } from '../apis/plane-pool/pool-schema.ts';
import { parseDuration } from '../base/duration.ts';
import { overlaid } from '../base/merge.ts';
import { isReady } from '../engine/managed.ts';
import { describeRef } from '../kube/objects.ts';
import { secretRef } from '../kube/secrets.ts';
import { DEFAULT_VERSION, fullVersion } from '../plane/kubernetes/versions.ts';
import type { Call } from './call.ts';
import { checkHooks, hookFieldsOf, type HookOptions, noteRunningHooks } from './hooks.ts';
import { editorOf, type Host, openHost, placeAsked } from './host.ts';
import { bootstrapRefOf, moveToHost } from './kflex.ts';
import { claimOf, ownerFor, selectPlaneContext } from './plane-context.ts';
import { type AskedSpec, askedSpecOf, differences, type StartOptions } from './plane-options.ts';
import { checkPlane, explainRefusal, obtainVersion } from './preflight.ts';
import { readyMessageOf, type Resource, Subject } from './subject.ts';
import { waitForReady, waitUntilUsable } from './wait.ts';

export interface NewPlaneOptions extends HookOptions, StartOptions {
  fromPool?: string;
  ttl?: string;
  sleepAfter?: string;
}

/** A plane with only the fields that were asked for. */
export interface PlaneRequest {
  name: string;
  spec: AskedSpec;
}

/** Returns once the plane is Ready, with the name of its context. */
export async function create(
  call: Call,
  name: string,
  options: NewPlaneOptions & { ifMissing?: boolean; select?: boolean },
): Promise<{ plane: Resource; context: string }> {
  const wanted = requestOf(call, name, options);
  // KubeFlex's scripts look for its first words.
  if (call.asKflex && wanted.spec.type === 'ocm')
    call.note('WARNING: OCM-type control plane is deprecated in KubeFlex. planeyard goes on serving it.');
  const subject = new Subject(CONTROL_PLANE_KIND, name);
  const host = await openHost(call);
  const existing = await host.client.get<ControlPlane>(subject.ref, { signal: call.signal });
  if (existing?.metadata.deletionTimestamp)
    throw new Error(`${name} is being deleted. Wait for that with: planeyard delete ${name}`);
  if (existing && !options.ifMissing) {
    throw new Error(
      `A plane named ${name} exists already. Select it with "planeyard ctx ${name}", or choose another name.`,
    );
  }
  if (existing) requireAsAsked(existing, wanted.spec);
  else {
    if (!isAdopted(wanted.spec))
      await editorOf(call).assertFree(name, ownerFor(host, subject), claimOf(call, host));
    await submitPlane(call, host, wanted);
  }
  const { select = true } = options;
  if (select) await moveToHost(call, host);
  const plane = await (call.asKflex && !options.waitForHooks ? waitUntilUsable : waitForReady)(
    call,
    host,
    subject,
  );
  if (!isReady(plane)) call.note(`warning: ${name} is not Ready: ${readyMessageOf(plane)}`);
  const context = await selectPlaneContext(call, host, subject, plane, {
    select,
    returnsOnDelete: !call.asKflex,
  });
  noteRunningHooks(call, plane);
  return { plane, context };
}

/** A job of a version matrix must not test the plane that an earlier one has left. */
function requireAsAsked({ metadata: { name }, spec, status }: ControlPlane, asked: AskedSpec): void {
  const version =
    status?.versions?.kubernetes ?? (spec.version ? fullVersion(spec.version) : DEFAULT_VERSION);
  const found = differences(asked, { ...spec, workloads: spec.workloads ?? Boolean(spec.nodes), version });
  if (found.length > 0)
    throw new Error(
      `${name} exists, and is not as asked: ${found.join('; ')}. Delete it with "planeyard delete ${name}", or choose another name.`,
    );
}

/** Refuses what is wrong whatever the host. */
export function requestOf(call: Call, name: string, options: NewPlaneOptions): PlaneRequest {
  const { type, fromPool: pool, ttl, sleepAfter } = options;
  const spec = askedSpecOf(options, {
    pool,
    ttl: ttl === undefined ? undefined : durationOf(ttl),
    sleepAfter: sleepAfter === undefined ? undefined : durationOf(sleepAfter),
    bootstrapSecretRef: type === 'external' ? bootstrapRefOf(name) : undefined,
    ...hookFieldsOf(call, options),
  });
  checkPlane(name, spec.version);
  return { name, spec };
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
  await host.client.apply(plane, { strict: true, signal: call.signal }).catch((cause: unknown) => {
    throw new Error(explainRefusal(cause), { cause });
  });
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
  const spec = overlaid<AskedSpec>(pool.spec.template, asked) as ControlPlaneSpec;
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
