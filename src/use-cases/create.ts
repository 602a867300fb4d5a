import { CONTROL_PLANE_KIND, MEMBERSHIP_KIND } from '../apis/catalog.ts';
import type { ControlPlane, ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { CONTROL_PLANE, isAdopted, isOwnedBy, PLANE_POOL } from '../apis/control-plane/names.ts';
import { FLEET_LABEL, fleetNameOf, MEMBERSHIP, nameProblem } from '../apis/membership/names.ts';
import { claimProblems } from '../apis/plane-pool/membership.ts';
import type { PlanePool } from '../apis/plane-pool/pool-schema.ts';
import { parseDuration } from '../base/duration.ts';
import { overlaid } from '../base/merge.ts';
import { isReady } from '../engine/managed.ts';
import { describeRef, type Manifest, type ObjectMeta } from '../kube/objects.ts';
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
import { allOf, waitForReady, waitUntilUsable } from './wait.ts';

const MOST_MEMBERS = 100;

export interface NewPlaneOptions extends HookOptions, StartOptions {
  fromPool?: string;
  ttl?: string;
  sleepAfter?: string;
  /** For a hub: how many planes to create and join to it. The options about nodes are then theirs. */
  members?: number;
}

/** A plane with only the fields that were asked for. */
export interface PlaneRequest {
  name: string;
  spec: AskedSpec;
  metadata?: Partial<ObjectMeta>;
  /** Of a fleet. */
  members?: PlaneRequest[];
}

/** Returns once the plane is Ready, with the name of its context. */
export async function create(
  call: Call,
  name: string,
  options: NewPlaneOptions & { ifMissing?: boolean; select?: boolean },
): Promise<{ plane: Resource; context: string; members?: string[] }> {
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
  const missing: PlaneRequest[] = [];
  for (const request of [wanted, ...(wanted.members ?? [])]) {
    const its = new Subject(CONTROL_PLANE_KIND, request.name);
    const found =
      request === wanted ? existing : await host.client.get<ControlPlane>(its.ref, { signal: call.signal });
    if (found && found !== existing && !(existing && isOwnedBy(existing, found)))
      throw new Error(
        `A plane named ${request.name} exists already, and is not of this fleet. Choose another name for the hub.`,
      );
    if (found) requireAsAsked(found, request.spec);
    else missing.push(request);
    if (!found && !isAdopted(request.spec))
      await editorOf(call).assertFree(request.name, ownerFor(host, its), claimOf(call, host));
  }
  const hub = existing ?? (await submitPlane(call, host, wanted));
  if (wanted.members)
    await submitFleet(
      call,
      host,
      hub,
      missing.filter((it) => it !== wanted),
    );
  const { select = true } = options;
  if (select) await moveToHost(call, host);
  const plane = await (call.asKflex && !options.waitForHooks ? waitUntilUsable : waitForReady)(
    call,
    host,
    subject,
  );
  if (!isReady(plane)) call.note(`warning: ${name} is not Ready: ${readyMessageOf(plane)}`);
  const members = wanted.members && (await waitForFleet(call, host, wanted));
  for (const member of members ?? [])
    await selectPlaneContext(call, host, Subject.parse(member.metadata.name, {}), member, { select: false });
  const context = await selectPlaneContext(call, host, subject, plane, {
    select,
    returnsOnDelete: !call.asKflex,
  });
  noteRunningHooks(call, plane);
  return { plane, context, members: members?.map(({ metadata }) => metadata.name) };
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
  if (options.members === undefined) return onePlane(call, name, options);
  const { members: count, nodes, workloads, workers, listen, ...ofHub } = options;
  const hub = onePlane(call, name, ofHub);
  const { type, version, backend, pool } = hub.spec;
  if (pool === undefined && type !== 'karmada' && type !== 'ocm')
    throw new Error('Only a hub has members. Ask for the type karmada or ocm.');
  if (count < 1 || count > MOST_MEMBERS)
    throw new Error(`A fleet can be created with 1 to ${MOST_MEMBERS} members, and not ${count}.`);
  const members = Array.from({ length: count }, (_, index) => {
    const problem = nameProblem(`${name}-${index + 1}`, type === 'ocm' ? 'ocm' : 'karmada');
    if (problem) throw new Error(problem);
    return onePlane(call, `${name}-${index + 1}`, { version, backend, nodes, workloads, workers, listen });
  });
  return { ...hub, members };
}

function onePlane(call: Call, name: string, options: NewPlaneOptions): PlaneRequest {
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

export async function submitPlane(call: Call, host: Host, request: PlaneRequest): Promise<ControlPlane> {
  const spec = await completed(call, host, request.spec);
  const plane: ControlPlane = {
    ...CONTROL_PLANE,
    metadata: { ...request.metadata, name: request.name },
    spec,
  };
  await Promise.all([checkHooks(call, host, plane), checkBootstrap(call, host, plane)]);
  await obtainVersion(call, host, request.spec.version);
  // Not a POST, which the API server holds for 2 s while the CRD is new.
  return host.client
    .apply<ControlPlane>(plane, { strict: true, signal: call.signal })
    .catch((cause: unknown) => {
      throw new Error(explainRefusal(cause), { cause });
    });
}

function fleetMembershipOf(hub: string): Manifest {
  const labels = { [FLEET_LABEL]: hub };
  const spec = { hub: { name: hub }, member: { selector: { matchLabels: labels } } };
  return { ...MEMBERSHIP, metadata: { name: fleetNameOf(hub), labels }, spec };
}

/** What a user would apply to get the same. */
export function manifestsOf({ name, spec, members }: PlaneRequest): object[] {
  const membership = members && fleetMembershipOf(name);
  const labels = membership?.metadata.labels;
  return [
    { ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', ...spec } },
    ...(members ?? []).map((it) => ({
      ...CONTROL_PLANE,
      metadata: { name: it.name, labels },
      spec: { type: 'k8s', ...it.spec },
    })),
    ...(membership ? [membership] : []),
  ];
}

/** The members and their Membership belong to the hub, and so are deleted with it. */
export async function submitFleet(
  call: Call,
  host: Host,
  hub: ControlPlane,
  members: PlaneRequest[],
): Promise<void> {
  const { name, uid = '' } = hub.metadata;
  const membership = fleetMembershipOf(name);
  const metadata = { labels: membership.metadata.labels, ownerReferences: [{ ...CONTROL_PLANE, name, uid }] };
  await allOf<unknown>([
    ...members.map((member) => submitPlane(call, host, { ...member, metadata })),
    host.client.apply(
      { ...membership, metadata: { ...membership.metadata, ...metadata } },
      { signal: call.signal },
    ),
  ]);
}

/** Returns the members, once each is Ready and has joined. */
export async function waitForFleet(
  call: Call,
  host: Host,
  { name, members = [] }: PlaneRequest,
): Promise<Resource[]> {
  const planes = await allOf(
    members.map((it) => waitForReady(call, host, new Subject(CONTROL_PLANE_KIND, it.name))),
  );
  await waitForReady(call, host, new Subject(MEMBERSHIP_KIND, fleetNameOf(name)));
  return planes;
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
