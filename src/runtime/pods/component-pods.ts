import { tagOf } from '../../artifacts/image-reference.ts';
import { digestOf } from '../../base/digest.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import { inheritFields } from '../../engine/targets/adoption.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { covers } from '../../engine/targets/drift.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { describeRef, hasLabels, type Manifest, refOf } from '../../kube/objects.ts';
import { type Component, containerNameOf, memberName, portOf } from '../component.ts';
import { NEVER_SERVED, type Running, unsupported } from '../contract.ts';
import { DATA_VERSION, INHERITED_DATA, isEtcdVersion, STARTED } from '../facts.ts';
import { bindsWithoutPod, type Claims, ensureClaims, recordFilled, resizeClaims } from './claims.ts';
import type { ClientProbes } from './client-probes.ts';
import type { FirstProbes } from './first-probes.ts';
import { imageOf } from './containers.ts';
import {
  DEPLOYMENT,
  type Deployment,
  isServing,
  mainStatusOf,
  POD,
  type Pod,
  startOf,
  STATEFUL_SET,
  type StatefulSet,
} from './kinds.ts';
import { networkPolicyOf } from './network-policies.ts';
import { podTemplateOf, REVISION_ANNOTATION } from './pod-template.ts';
import { giveUpRefusedPriority, withoutRefusedPriority } from './priority.ts';
import { Replacement, runsOthersPods } from './replacement.ts';
import {
  countServing,
  isRolledOut,
  isStuck,
  type Rollout,
  whyNotRolledOut,
  whyUnbound,
  worthAnotherTry,
} from './rollout.ts';
import type { Site } from './site.ts';
import {
  claimOf,
  deploymentOf,
  disruptionBudgetOf,
  isStatefulSet,
  keepsItsPods,
  statefulSetOf,
  volumeKindOf,
  volumeKindStored,
  withDefaults,
} from './workloads.ts';

// Why a claim is unbound, a StatefulSet has no pod or a pod does not start is told only in Events, which are too many to watch.
const EVENTS_LOOK_MS = 3000;

// A kubelet calls a pod ready when its port opens, if the probe needs a client certificate. The old pod then stays
// until a new one has passed the real probe, or, while no operator runs, until it has stayed up for long.
const MIN_READY_SECONDS = { untried: 300, passed: 5 };

type Workload = Deployment | StatefulSet;

/** `trial` is set while it replaces another operator's pods. */
type Applied = Rollout & { trial?: { replacement: Replacement; wanted: Manifest } };

/** One reconcile over one component: its claims, its workload and budget, and then its pods. */
export class ComponentPods {
  constructor(
    private readonly scope: PartScope,
    private readonly host: ClusterTarget,
    private readonly site: Site,
    private readonly probes: ClientProbes,
    private readonly firstProbes: FirstProbes,
  ) {}

  async run(asked: Component): Promise<Running> {
    const { scope, host, site } = this;
    const kind = isStatefulSet(asked) ? STATEFUL_SET : DEPLOYMENT;
    const stored = await host.read<Workload>({ ...kind, namespace: site.namespace, name: asked.name });
    const component = withDefaults(withoutRefusedPriority(scope, asked, site.namespace), stored);
    if (site.networkPolicies) await host.apply(scope, networkPolicyOf(component, site));
    if (component.storage) this.checkDataVersion(component);
    if (stored && component.storage) {
      this.checkStorage(component, stored as StatefulSet);
      if (!stored.metadata.labels?.[OWNER_LABEL] && (await host.mayAdopt(stored)))
        await this.takeOverData(component);
    }

    const claims = await ensureClaims(scope, host, component, site);
    await resizeClaims(scope, host.client, component, claims.claims);
    const unbound = claims.claims.find((claim) => claim.status?.phase !== 'Bound');
    if (unbound && !stored && (await bindsWithoutPod(host.client, unbound))) {
      this.lookAgain();
      throw await whyUnbound(host.client, unbound);
    }

    const rollout = await this.apply(component, claims, stored);
    if (claims.trouble) throw claims.trouble;
    if (!isRolledOut(rollout)) {
      const others = (await host.listOwned<Pod>(POD, site.namespace)).filter(
        (pod) => !hasLabels(pod, component.selector),
      );
      const retried = worthAnotherTry(rollout, others);
      for (const pod of retried) await host.client.delete(refOf(pod), { uid: pod.metadata.uid });
      // Their crashes say nothing about their successors.
      rollout.pods = rollout.pods.filter((pod) => !retried.includes(pod));
      if (isStatefulSet(component) || rollout.pods.some(({ status }) => status?.phase === 'Pending'))
        this.lookAgain();
      if (rollout.failing) this.lookAgain(nextProbeMs(rollout.failing.pod));
      const why = await whyNotRolledOut(host.client, rollout);
      await giveUpRefusedPriority(scope, asked, why, { client: host.client, namespace: site.namespace });
      if (rollout.trial) {
        const { replacement, wanted } = rollout.trial;
        const { error, back } = replacement.judge(wanted, rollout.workload, rollout.pods, why);
        if (back) await host.apply(scope, back);
        // Not under way, so that nothing which depends on it is replaced before it has proved itself.
        throw error instanceof Waiting ? new Waiting(error.reason, error.message) : error;
      }
      if (component.storage && !STARTED.of(component.name).get(scope) && isStuck(rollout))
        throw new Stalled(NEVER_SERVED, `it has run for minutes since an exit, and does not get ready`);
      // The others serve meanwhile, and a member fails until the cluster knows of it.
      throw component.storage?.change ? new Waiting(why.reason, why.message, { underway: true }) : why;
    }

    const main = rollout.pods[0]?.spec.containers.find(({ name }) => name === containerNameOf(component));
    const image = main?.image ?? imageOf(component, site);
    const tag = tagOf(image) ?? component.program.version;
    const dataVersion = component.storage && versionIn(tag);
    await Promise.all([
      // From then on, its Service leads only to the pods that their kubelets call ready.
      (component.storage ?? !rollout.alsoServing?.length) && STARTED.of(component.name).set(scope, true),
      dataVersion && DATA_VERSION.of(component.name).set(scope, dataVersion),
      recordFilled(scope, claims.claims),
    ]);
    return {
      version: tag.replace(/^v(?=\d)/, ''),
      revision: digestOf(image).slice(0, 12),
      live: {
        startedAt: Math.max(0, ...rollout.pods.map((pod) => startOf(pod, component))),
        port: portOf(component, component.probe.port),
        answers: (path, expected) => this.probes.answer(component, rollout.pods, path, expected),
      },
    };
  }

  private lookAgain(afterMs = EVENTS_LOOK_MS): void {
    this.scope.wakeAt(new Date(Date.now() + afterMs));
  }

  private async apply(component: Component, claims: Claims, stored: Workload | undefined): Promise<Applied> {
    const { scope, host, site } = this;
    const volume = volumeKindOf(component);
    // Such files belong to root, and no image of ours has a program that could change that.
    const template = podTemplateOf(
      component,
      site,
      volume === 'hostPath' || INHERITED_DATA.of(component.name).get(scope) !== undefined,
    );
    const revision = template.metadata.annotations[REVISION_ANNOTATION] ?? '';
    const isCurrent = ({ metadata }: Pod): boolean =>
      metadata.annotations?.[REVISION_ANNOTATION] === revision;
    // Read once, so that no pod gets ready between the probes and the count.
    const pods = (await host.listOwned<Pod>(POD, site.namespace)).filter(isLive);
    const probed = component.probe.client && (await this.probes.check(component, pods.filter(isCurrent)));
    const passedEarlier =
      stored?.spec.minReadySeconds === MIN_READY_SECONDS.passed &&
      stored.spec.template.metadata?.annotations?.[REVISION_ANNOTATION] === revision;
    const minReadySeconds =
      component.probe.client && MIN_READY_SECONDS[probed?.anyPassed || passedEarlier ? 'passed' : 'untried'];
    const wanted = isStatefulSet(component)
      ? statefulSetOf(
          { ...component, replicas: claims.mostLost ? 0 : component.replicas },
          site,
          template,
          stored as StatefulSet,
        )
      : deploymentOf(component, site, template, stored as Deployment, minReadySeconds);
    if (stored && keepsItsPods(component)) await this.endRollingUpdates(stored as StatefulSet);
    // A store has proved itself once it has served.
    const mayGoBack = component.storage
      ? !keepsItsPods(component) && !STARTED.of(component.name).get(scope)
      : stored?.kind === DEPLOYMENT.kind;
    const replacement =
      stored && mayGoBack ? await this.replacementOf(stored, revision, pods.filter(isCurrent)) : undefined;
    const workload = await host.apply<Workload>(scope, replacement?.onTrial(wanted) ?? wanted);
    const budget = disruptionBudgetOf(component, workload);
    if (budget) await host.apply(scope, budget);

    const live = pods.filter((pod) => hasLabels(pod, workload.spec.selector.matchLabels ?? {}));
    const current = live.filter(isCurrent);
    const full = await this.probes.servingWhileFull(component, live);
    if (volume === 'emptyDir') {
      const held = current.length < live.length ? ' Changed settings wait until you delete that pod.' : '';
      const message = `${component.name} keeps its data in an emptyDir, and loses all of it with its pod.${held}`;
      scope.notice({ type: 'EphemeralStorage', reason: 'EmptyDir', message });
      return { component, workload, pods: live, replacing: false, claims: [], alsoServing: full };
    }
    // A StatefulSet waits for a broken pod instead of replacing it, even when the new template would fix it.
    for (const pod of component.storage
      ? live.filter((it) => !current.includes(it) && isBroken(it, component))
      : [])
      await host.client.delete(refOf(pod), { uid: pod.metadata.uid });
    if (
      full.length > 0 &&
      !keepsItsPods(component) &&
      countServing({ pods: live, alsoServing: full }) >= component.replicas
    )
      await this.replaceNext(
        workload,
        live.filter((it) => !current.includes(it)),
      );
    // The pods of a workload that was taken over lack our label, so only its status counts them.
    const allOurs = STARTED.of(component.name).get(scope) && !replacement;
    const replacing = current.length < Math.max(live.length, allOurs ? 0 : (workload.status?.replicas ?? 0));
    const isFirstStart =
      component.probe.askedEarly &&
      !component.probe.client &&
      !STARTED.of(component.name).get(scope) &&
      !replacing &&
      !replacement;
    const trial = replacement && { replacement, wanted };
    return {
      component,
      workload,
      pods: current,
      replacing,
      claims: claims.claims,
      failing: probed?.failing,
      alsoServing: isFirstStart ? this.firstProbes.serving(component, current) : full,
      trial,
    };
  }

  /** A StatefulSet waits for each new pod to be ready, which no member of a full store is until all have more room. */
  private async replaceNext({ metadata, status }: Workload, outdated: Pod[]): Promise<void> {
    // The one that its controller would take, so that the two never stop a member each.
    const [pod] = outdated.toSorted((a, b) =>
      b.metadata.name.localeCompare(a.metadata.name, 'en', { numeric: true }),
    );
    if (pod && status?.observedGeneration === metadata.generation)
      await this.host.client.delete(refOf(pod), { uid: pod.metadata.uid });
  }

  private async replacementOf(
    stored: Workload,
    revision: string,
    pods: Pod[],
  ): Promise<Replacement | undefined> {
    const { host, site } = this;
    // A StatefulSet that has gone back would wait for the pod of ours that failed.
    const hasGoneBack =
      stored.kind === STATEFUL_SET.kind &&
      runsOthersPods(stored) &&
      stored.status?.observedGeneration === stored.metadata.generation;
    for (const pod of hasGoneBack ? pods.filter((it) => !isServing(it)) : [])
      await host.client.delete(refOf(pod), { uid: pod.metadata.uid });
    const replacement = Replacement.of(stored, revision, pods);
    // Their operator may also have come back to a Deployment of ours.
    if (
      runsOthersPods(stored) &&
      (stored.metadata.labels?.[OWNER_LABEL] === site.id || (await host.mayAdopt(stored)))
    )
      await inheritFields(host.client, refOf(stored), ['spec', 'template']);
    return replacement;
  }

  /** An apply cannot drop the settings that the server filled in, and they are refused beside `OnDelete`. */
  private async endRollingUpdates(stored: StatefulSet): Promise<void> {
    if (stored.spec.updateStrategy?.type === 'OnDelete') return;
    const updateStrategy = { type: 'OnDelete', rollingUpdate: null };
    await this.host.client.patch(refOf(stored), { spec: { updateStrategy } });
  }

  /** A store's program reads the data of its own minor and of the one before, and no other. */
  private checkDataVersion(component: Component): void {
    const image = imageOf(component, this.site);
    const [written, asked] = [DATA_VERSION.of(component.name).get(this.scope), versionIn(tagOf(image))];
    const step = Number(asked?.split('.')[1]) - Number(written?.split('.')[1]);
    if (isEtcdVersion(written) && (step < 0 || step > 1)) {
      throw new Stalled(
        'VersionSkew',
        `its data was written by version ${written}, which ${image} cannot read. Use that minor or the next.`,
      );
    }
  }

  private checkStorage(component: Component, stored: StatefulSet): void {
    const [has, asked] = [volumeKindStored(stored, component), volumeKindOf(component)];
    if (has !== asked) {
      throw new Stalled(
        'StorageChanged',
        `${describeRef(refOf(stored))} keeps its data in a volume of type ${has}, and moving to ${asked} would leave the data behind. Ask for ${has} again.`,
      );
    }
    if (
      has === 'claim' &&
      !covers(stored.spec.volumeClaimTemplates?.[0]?.spec, {
        ...claimOf(component)?.spec,
        resources: undefined,
      }) &&
      component.storage?.volume
    ) {
      this.scope.notice(
        unsupported(`The claims of ${component.name} stay as they were made, but for their size.`),
      );
    }
  }

  private async takeOverData(component: Component): Promise<void> {
    const { scope, host, site } = this;
    if (volumeKindOf(component) !== 'emptyDir') return INHERITED_DATA.of(component.name).set(scope, true);
    // These pods are never replaced, so they get our label where they stand.
    for (let index = 0; index < component.replicas; index++) {
      const ref = { ...POD, namespace: site.namespace, name: memberName(component.name, index) };
      if (await host.client.get(ref)) await host.label(ref);
    }
  }
}

function versionIn(tag: string | undefined): string | undefined {
  return /\d+\.\d+\.\d+/.exec(tag ?? '')?.[0];
}

/** A user's sidecar or volume can hold up a pod too. While the members change, one that votes is left alone. */
function isBroken(pod: Pod, component: Component): boolean {
  if (component.storage?.change && mainStatusOf(pod, component)?.state?.running) return false;
  const { phase, containerStatuses = [] } = pod.status ?? {};
  return (
    phase === 'Pending' || containerStatuses.some((it) => it.state?.waiting?.reason === 'CrashLoopBackOff')
  );
}

/** No event says that a probe would now pass. It is made often while the pod is young. */
function nextProbeMs({ metadata }: Pod): number {
  const age = Date.now() - Date.parse(metadata.creationTimestamp ?? '');
  return age < 30_000 ? 250 : EVENTS_LOOK_MS;
}

/** An evicted pod lingers, and a deleted one takes a while to go. Neither says anything about the rollout. */
function isLive({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && status?.phase !== 'Failed' && status?.phase !== 'Succeeded';
}
