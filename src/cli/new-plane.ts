import type { ControlPlane, ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { CONTROL_PLANE, PLANE_POOL } from '../apis/control-plane/names.ts';
import { claimProblems } from '../apis/plane-pool/membership.ts';
import type { PlanePool } from '../apis/plane-pool/pool-schema.ts';
import { parseDuration } from '../base/duration.ts';
import { describeRef } from '../kube/objects.ts';
import { secretRef } from '../kube/secrets.ts';
import { checkHooks, hookFieldsOf, type HookOptions } from './hook-options.ts';
import type { Host } from './host/host.ts';
import { bootstrapRefOf } from './kflex.ts';
import { checkPlane, obtainVersion } from './preflight.ts';
import type { Session } from './session.ts';

export interface PlaneFlags extends HookOptions {
  type?: ControlPlaneSpec['type'];
  backend?: ControlPlaneSpec['backend'];
  /** kflex's name for it. */
  backendType?: ControlPlaneSpec['backend'];
  version?: string;
  workloads?: boolean;
  fromPool?: string;
  ttl?: string;
}

/** A plane with only the fields that were asked for. */
export interface PlaneRequest {
  name: string;
  spec: Partial<ControlPlaneSpec>;
}

/** Refuses what is wrong whatever the host. */
export function requestOf(session: Session, name: string, flags: PlaneFlags): PlaneRequest {
  const { type, version, workloads, fromPool: pool, ttl } = flags;
  checkPlane(name, version);
  const spec = {
    type,
    backend: flags.backend ?? flags.backendType,
    version,
    workloads,
    pool,
    ttl: ttl === undefined ? undefined : ttlOf(ttl),
    bootstrapSecretRef: type === 'external' ? bootstrapRefOf(name) : undefined,
    ...hookFieldsOf(session, flags),
  };
  return { name, spec: Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== undefined)) };
}

/** The API takes hours, minutes and seconds, and the command line other units too. */
function ttlOf(text: string): string {
  const seconds = Math.ceil(parseDuration(text) / 1000);
  return /^(\d+[hms])+$/.test(text) ? text : `${Math.floor(seconds / 3600)}h${seconds % 3600}s`;
}

export async function submitPlane(session: Session, host: Host, request: PlaneRequest): Promise<void> {
  const spec = await completed(session, host, request.spec);
  const plane: ControlPlane = { ...CONTROL_PLANE, metadata: { name: request.name }, spec };
  await Promise.all([checkHooks(session, host, plane), checkBootstrap(session, host, plane)]);
  await obtainVersion(session, host, request.spec.version);
  // Not a POST, which the API server holds for 2 s while the CRD is new.
  await host.client.apply(plane, { strict: true, signal: session.signal });
}

async function completed(
  { signal, asKflex }: Session,
  host: Host,
  asked: PlaneRequest['spec'],
): Promise<ControlPlaneSpec> {
  const { pool: name } = asked;
  if (name === undefined) return { type: 'k8s', backend: asKflex ? 'shared' : undefined, ...asked };
  const pool = await host.client.get<PlanePool>({ ...PLANE_POOL, name }, { signal });
  if (!pool) throw new Error(`There is no pool "${name}". See what there is with: planeyard pool list`);
  const spec = { ...pool.spec.template, ...asked };
  const problems = claimProblems(spec, name, pool.spec.template);
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return spec;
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
