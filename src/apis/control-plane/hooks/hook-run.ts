import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import { asText, FactFamily, factsOf } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import { itemKey } from '../../../engine/ledger.ts';
import { HOST, PLANE, type TargetName } from '../../../engine/targets/targets.ts';
import { describeRef, type Kind, type Manifest, refOf } from '../../../kube/objects.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { unsupported } from '../../../runtime/contract.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { namespaceOf } from '../names.ts';
import {
  type Destination,
  HookObjects,
  type HookServices,
  type Observed,
  refOfApplied,
} from './hook-object.ts';
import { type AppliedObject, HOOK_RECORDS, type HookStatus } from './plane-fields.ts';
import { makesPods } from './readiness.ts';
import type { Renderings } from './renderings.ts';
import type { HookUse } from './uses.ts';

/** Applied in this order and removed in the reverse, so a custom object goes while its controller still runs. */
const STAGES = ['definitions', 'settings', 'workloads', 'custom-objects'] as const;
type Stage = (typeof STAGES)[number];

function stageOf(kind: Kind): Stage {
  if (['Namespace', 'CustomResourceDefinition'].includes(kind.kind)) return 'definitions';
  if (makesPods(kind)) return 'workloads';
  const isBuiltIn = !kind.apiVersion.includes('.') || kind.apiVersion.includes('.k8s.io/');
  return isBuiltIn ? 'settings' : 'custom-objects';
}

/** For a hook with objects in the plane, which stay with retained data. It holds the retry that they were applied for. */
const APPLIED_INSIDE = new FactFamily('hook.*.applied', asText);

/** The hooks that the plane has had, also where its status was lost. */
export function earlierHooks({ status }: ControlPlane): HookStatus[] {
  const recorded = Object.values(HOOK_RECORDS.allIn(status?.record?.facts));
  return status?.hooks ?? recorded.map((record) => ({ ...record, state: 'Applied' }));
}

/** From KubeFlex, on a plane that was taken over, or from an earlier plane with the same data. */
function inheritedStatus(plane: ControlPlane, name: string): HookStatus | undefined {
  const retry = APPLIED_INSIDE.of(name).get(factsOf(plane));
  if (retry === undefined && !plane.status?.postCreateHooks?.[name]) return undefined;
  return { name, state: 'Applied', done: true, retry: retry || undefined };
}

/** One reconcile over one hook of one plane. `status` is true at every step, since any of them may be the last. */
export class HookRun {
  status: HookStatus;
  private readonly observed: Observed[] = [];
  /** Undefined once the hook is done, and its objects are only looked at. */
  private rendered?: Manifest[];

  constructor(
    private readonly plane: ControlPlane,
    private readonly use: HookUse,
    private readonly inside: TargetName,
    private readonly services: HookServices,
  ) {
    const { name } = use;
    const retry = plane.spec.hookRetries?.[name];
    const before = earlierHooks(plane).find((hook) => hook.name === name) ?? inheritedStatus(plane, name);
    this.status =
      before && (retry === undefined || retry === before.retry)
        ? before
        : { name, state: 'Pending', message: 'waits for the plane', retry, objects: before?.objects };
  }

  prepare(dependencies: HookRun[], renderings: Renderings): Promise<void> {
    return this.reporting(async () => {
      const { name, hook, orderProblem } = this.use;
      if (this.status.done && !hook?.spec?.reapply) return renderings.forget(name);
      if (!hook)
        throw new Waiting(
          'HookMissing',
          `there is no PostCreateHook ${name}. Create it, or correct the name.`,
        );
      if (orderProblem) throw new Stalled('HookOrder', orderProblem);
      const { objects, warning } = await renderings.render(this.plane, this.use, hook);
      const awaited = dependencies.find(({ status }) => status.state !== 'Ready')?.status;
      // What is applied already stays as it is, and is changed when the dependency is ready again.
      if (awaited && this.status.done) return;
      if (awaited) {
        const message = `waits for hook ${awaited.name}: ${awaited.message}`;
        throw awaited.state === 'Failed'
          ? new Stalled('HookFailed', message)
          : new Waiting('HookPending', message);
      }
      this.rendered = objects;
      this.status = { ...this.status, warning: warning?.slice(0, 1024) };
    });
  }

  expand(graph: PlaneGraph): void {
    let needs: Part[] = [];
    const objects: Kind[] = this.rendered ?? this.status.objects ?? [];
    for (const stage of STAGES.filter((name) => objects.some((object) => stageOf(object) === name))) {
      const converge = (context: PlaneContext): Promise<void> =>
        this.reporting(() => this.convergeStage(context, stage));
      needs = [graph.add({ name: stage, summary: `the hook's ${stage}`, needs, converge })];
    }
    graph.add({
      name: 'outcome',
      summary: "the state of the hook's objects",
      needs,
      converge: (context) =>
        this.conclude(context).finally(() => HOOK_RECORDS.of(this.use.name).set(context, this.status)),
    });
  }

  private async convergeStage(context: PlaneContext, stage: Stage): Promise<void> {
    const objects = new HookObjects(context, this.services, this.status);
    const earlier = this.status.objects ?? [];
    const inStage = (kind: Kind): boolean => stageOf(kind) === stage;
    const destination: Destination =
      this.use.hook?.spec?.target === 'Plane'
        ? { target: this.inside }
        : { target: HOST, confinedTo: namespaceOf(this.plane.metadata.name) };
    if (this.rendered && stage === 'workloads' && destination.target === HOST) this.requireNodes(context);
    const work =
      this.rendered?.filter(inStage).map((object) => objects.apply(object, destination, earlier)) ??
      earlier.filter(inStage).map((applied) => objects.observe(applied));

    // No write may outlast its reconcile, and those that were made are recorded whatever became of the others.
    const settled = (await Promise.allSettled(work)).flatMap((outcome) =>
      outcome.status === 'fulfilled' ? [outcome.value] : [],
    );
    this.observed.push(...settled);
    const merged = new Map<string, AppliedObject>(
      [...earlier, ...settled.map(({ applied }) => applied)].map((it) => [itemKey(it), it]),
    );
    this.status = { ...this.status, objects: [...merged.values()] };
    await Promise.all(work);
    if (this.rendered && stage === 'definitions') throwIfUnready(settled);
  }

  private requireNodes({ env }: PlaneContext): void {
    if (env.runtime.cluster || !this.plane.spec.waitForPostCreateHooks) return;
    throw new Stalled('NeedsCluster', `its pods could never be ready. ${NO_NODES}`);
  }

  private async conclude(context: PlaneContext): Promise<void> {
    const { observed, plane, use } = this;
    const objects = observed.map(({ applied }) => applied);
    if (!context.env.runtime.cluster && objects.some((it) => it.target === HOST && makesPods(it)))
      context.notice(unsupported(`The pods of hook ${use.name} do not run. ${NO_NODES}`));
    for (const { warning } of [this.status, ...objects])
      if (warning) context.notice({ type: 'HookWarning', reason: 'HookWarning', message: `${warning}.` });
    const reapply = this.rendered ? use.hook?.spec?.reapply : this.status.reapply;
    const isFirst = this.rendered !== undefined || !this.status.objects;
    if (!reapply) objects.push(...(await this.keepDropped(context, objects)));
    this.status = { ...this.status, state: 'Ready', message: undefined, objects, reapply };
    try {
      throwIfUnready(observed, `planeyard retry ${plane.metadata.name} ${use.name}`);
    } catch (error) {
      this.status = {
        ...this.status,
        state: error instanceof Stalled ? 'Failed' : 'Applied',
        message: messageOf(error),
      };
      if (plane.spec.waitForPostCreateHooks) throw error;
      if (error instanceof Stalled)
        context.notice({
          type: 'HookFailed',
          reason: 'HookFailed',
          message: `Hook ${use.name}: ${error.message}`,
        });
    }
    if (isFirst) await this.copyLabels(context);
    if (!reapply && objects.some(({ target }) => target === PLANE))
      await APPLIED_INSIDE.of(use.name).set(context, this.status.retry ?? '');
    this.status.done = true;
  }

  /** Without `reapply` nothing is pruned, though a retry may find fewer templates. */
  private async keepDropped(context: PlaneContext, current: AppliedObject[]): Promise<AppliedObject[]> {
    const keys = new Set(current.map(itemKey));
    const dropped = (this.status.objects ?? []).filter((it) => !keys.has(itemKey(it)));
    for (const applied of dropped) await new HookObjects(context, this.services, this.status).keep(applied);
    return dropped.map((applied) => ({ ...applied, dropped: true }));
  }

  /** KubeStellar finds its planes by these. */
  private async copyLabels({ env }: PlaneContext): Promise<void> {
    const labels = this.use.hook?.metadata.labels ?? {};
    const present = this.plane.metadata.labels ?? {};
    // After the first time, another value is a later hook's or the user's.
    const differs = ([key, value]: [string, string]): boolean =>
      this.status.done ? !(key in present) : present[key] !== value;
    const differing = Object.entries(labels).filter(
      (label) => !label[0].startsWith('planeyard.dev/') && differs(label),
    );
    if (differing.length === 0) return;
    const { client } = await env.targets.openCluster(HOST);
    await client.patch(refOf(this.plane), { metadata: { labels: Object.fromEntries(differing) } });
  }

  private async reporting(step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      this.status = {
        ...this.status,
        state: error instanceof Stalled ? 'Failed' : 'Pending',
        message: messageOf(error).slice(0, 1024),
      };
      throw error;
    }
  }
}

const NO_NODES =
  'The local host has no nodes: use a cluster, or give the hook objects to apply with target: Plane.';

function throwIfUnready(observed: Observed[], retry?: string): void {
  const describe = ({ applied }: Observed): string => describeRef(refOfApplied(applied));
  const failed = observed.find(({ health }) => health.failure);
  if (failed) {
    const fix = retry ? `. To run it again: ${retry}` : '';
    throw new Stalled('HookFailed', `${describe(failed)} failed: ${failed.health.failure}${fix}`);
  }
  const waiting = observed.find(({ health }) => health.waitsFor);
  if (waiting) throw new Waiting('HookRunning', `${describe(waiting)}: ${waiting.health.waitsFor}`);
}
