import { Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { describeRef, type KubeObject, refOf } from '../../kube/objects.ts';
import { type Component, memberName } from '../component.ts';
import type { Members } from '../contract.ts';
import { DISCARDING, FILLED_CLAIM } from '../facts.ts';
import { claimRefOf, isReplaced } from './claims.ts';
import { exitCauseOf } from './exit-cause.ts';
import { type Claim, mainStatusOf, POD, type Pod, STATEFUL_SET, type StatefulSet } from './kinds.ts';
import { STALLED_AFTER_RESTARTS } from './rollout.ts';
import { memberHost, type Site } from './site.ts';
import { volumeKindOf, withDefaults } from './workloads.ts';

/** The members of a store that is a StatefulSet. */
export class PodMembers implements Members {
  constructor(
    private readonly scope: PartScope,
    private readonly host: ClusterTarget,
    private readonly site: () => Promise<Site>,
    private readonly store: Component,
  ) {}

  async url(member: number, port: string): Promise<string> {
    const { name, storage, ports } = this.store;
    return `https://${memberHost(await this.site(), storage?.service ?? name, name, member)}:${ports[port]}`;
  }

  async lost(): Promise<number[]> {
    const members = Array.from({ length: this.store.replicas }, (_, member) => member);
    const verdicts = await Promise.all(
      members.map(async (member) => {
        const { claim, pod } = await this.objectsOf(member);
        const isGone =
          claim &&
          (isReplaced(this.scope, claim) ||
            claim.metadata.deletionTimestamp ||
            claim.status?.phase === 'Lost');
        return Boolean(isGone) || this.diedEmpty(pod) || (pod && (await this.isDamaged(pod)));
      }),
    );
    return members.filter((member) => verdicts[member]);
  }

  async discard(member: number): Promise<void> {
    const { scope, store } = this;
    const name = memberName(store.name, member);
    const { workload, claim, pod } = await this.objectsOf(member);
    // Its controller would make the claim again.
    if (member >= store.replicas && member < (workload?.spec.replicas ?? 0))
      throw new Waiting('Stopping', `waits for pod ${name} to stop`);
    const holder = volumeKindOf(store) === 'claim' ? claim : pod;
    const { uid = '' } = holder?.metadata ?? {};
    if (holder && (DISCARDING.of(name).get(scope) ?? uid) === uid) {
      await DISCARDING.of(name).set(scope, uid);
      await this.delete(holder);
      // A claim stays while a pod on a node uses it. The pod's successor is not scheduled until there is a new one.
      if (pod?.spec.nodeName) await this.delete(pod);
      throw new Waiting('Removing', `${describeRef(refOf(holder))} is being deleted`);
    }
    const claimName = claimRefOf(withDefaults(store, workload), await this.site(), member).name;
    await Promise.all([DISCARDING.of(name).clear(scope), FILLED_CLAIM.of(claimName).clear(scope)]);
  }

  async discardAll(): Promise<void> {
    const { scope, host, store } = this;
    const site = await this.site();
    await host.remove({ target: host.name, ...STATEFUL_SET, namespace: site.namespace, name: store.name });
    for (let member = 0; member < store.replicas; member++) {
      const claim = { target: host.name, ...claimRefOf(store, site, member) };
      await host.remove(claim);
      scope.disown(claim);
      const facts = [FILLED_CLAIM.of(claim.name), DISCARDING.of(memberName(store.name, member))];
      await Promise.all(facts.map((fact) => fact.clear(scope)));
    }
  }

  private async delete(object: KubeObject): Promise<void> {
    const { uid, deletionTimestamp } = object.metadata;
    if (!deletionTimestamp) await this.host.client.delete(refOf(object), { uid });
  }

  private diedEmpty(pod: Pod | undefined): boolean {
    const { state, lastState } = mainStatusOf(pod, this.store) ?? {};
    const exit = state?.running ? undefined : (state?.terminated ?? lastState?.terminated);
    return this.store.storage?.lostDataError?.test(exit?.message ?? '') ?? false;
  }

  private async isDamaged(pod: Pod): Promise<boolean> {
    const status = mainStatusOf(pod, this.store);
    if (!status || status.restartCount < STALLED_AFTER_RESTARTS) return false;
    const cause = await exitCauseOf(this.host.client, pod, status);
    return this.store.storage?.damagedDataError?.test(cause ?? '') ?? false;
  }

  private async objectsOf(member: number): Promise<{ workload?: StatefulSet; claim?: Claim; pod?: Pod }> {
    const { host, store } = this;
    const site = await this.site();
    const { namespace } = site;
    const workload = await host.read<StatefulSet>({ ...STATEFUL_SET, namespace, name: store.name });
    const [claim, pod] = await Promise.all([
      volumeKindOf(store) === 'claim'
        ? host.read<Claim>(claimRefOf(withDefaults(store, workload), site, member))
        : undefined,
      host.read<Pod>({ ...POD, namespace, name: memberName(store.name, member) }),
    ]);
    return { workload, claim, pod };
  }
}
