import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { tagOf } from '../../artifacts/image-reference.ts';
import { digestOf } from '../../base/digest.ts';
import type { PartScope } from '../../engine/graph.ts';
import { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { refOf } from '../../kube/objects.ts';
import { type Component, dataVersionFact, memberName } from '../component.ts';
import type {
  Endpoint,
  PlaneIdentity,
  Route,
  Running,
  Runtime,
  RuntimeFactory,
  ServiceSpec,
} from '../contract.ts';
import { bindsWithoutPod, ensureClaims, recordFilled } from './claims.ts';
import { HostFacts } from './host-facts.ts';
import {
  DEPLOYMENT,
  type Deployment,
  hasLabels,
  POD,
  type Pod,
  STATEFUL_SET,
  type StatefulSet,
} from './kinds.ts';
import { dialAny } from './pod-access.ts';
import { imageOf, type PodTemplate, podTemplateOf, REVISION_ANNOTATION } from './pod-template.ts';
import { isRolledOut, type Rollout, whyNotRolledOut, whyUnbound, worthAnotherTry } from './rollout.ts';
import { Services, startedFact } from './services.ts';
import type { PodRuntimeSettings } from './settings.ts';
import type { Site } from './site.ts';
import { deploymentOf, disruptionBudgetOf, statefulSetOf } from './workloads.ts';

// Why a claim is unbound or a StatefulSet has no pod is told only in Events, which are too many to watch.
const EVENTS_LOOK_MS = 3000;

export function podRuntime(settings: PodRuntimeSettings): RuntimeFactory {
  const factsByClient = new WeakMap<KubeClient, HostFacts>();
  return (plane, { host }, wake) => {
    if (!(host instanceof ClusterTarget)) throw new Error('Pods need a cluster as their host.');
    const facts = factsByClient.get(host.client) ?? new HostFacts(host.client);
    factsByClient.set(host.client, facts);
    return new PodRuntime(plane, host, facts, settings, facts.subscribe(wake));
  };
}

class PodRuntime implements Runtime {
  constructor(
    private readonly plane: PlaneIdentity,
    private readonly host: ClusterTarget,
    private readonly facts: HostFacts,
    private readonly settings: PodRuntimeSettings,
    readonly close: () => void,
  ) {}

  async serve(scope: PartScope, spec: ServiceSpec): Promise<Endpoint> {
    return new Services(scope, this.host, this.facts, await this.site()).serve(spec);
  }

  async run(scope: PartScope, component: Component): Promise<Running> {
    const site = await this.site();
    const image = imageOf(component, site);
    const version = /\d+\.\d+\.\d+/.exec(tagOf(image) ?? '')?.[0] ?? component.program.version;
    const { claims, trouble, allLost } = await ensureClaims(scope, this.host, component, site);
    const lookAgain = (): void => scope.wakeAt(new Date(Date.now() + EVENTS_LOOK_MS));
    const unbound = claims.find((claim) => claim.status?.phase !== 'Bound');
    if (
      unbound &&
      !scope.recall(startedFact(component.name)) &&
      (await bindsWithoutPod(this.host.client, unbound))
    ) {
      lookAgain();
      throw await whyUnbound(this.host.client, unbound, false);
    }

    // The kubelet makes a host path for root alone, and no image of ours has a program to change that.
    const template = podTemplateOf(
      component,
      site,
      component.storage?.volume !== undefined && 'hostPath' in component.storage.volume,
    );
    const budget = disruptionBudgetOf(component, site);
    const [workload] = await Promise.all([
      this.applyWorkload(scope, allLost ? { ...component, replicas: 0 } : component, site, template),
      budget && this.host.apply(scope, budget),
    ]);
    if (trouble) throw trouble;

    const allPods = await this.host.listOwned<Pod>(POD);
    const live = allPods.filter((pod) => hasLabels(pod, component.selector) && isLive(pod));
    const revision = template.metadata.annotations[REVISION_ANNOTATION];
    const pods = live.filter((pod) => pod.metadata.annotations?.[REVISION_ANNOTATION] === revision);
    const rollout: Rollout = { workload, pods, replacing: pods.length < live.length, claims };
    if (!isRolledOut(rollout)) {
      const others = allPods.filter((pod) => !hasLabels(pod, component.selector));
      for (const pod of worthAnotherTry(pods, others))
        await this.host.client.delete(refOf(pod), { uid: pod.metadata.uid });
      if (component.storage) lookAgain();
      throw await whyNotRolledOut(this.host.client, rollout);
    }

    // Its Service stops publishing unready pods in the next pass.
    if (!scope.recall(startedFact(component.name))) scope.wakeAt(new Date());
    await Promise.all([
      scope.remember(startedFact(component.name), 'true'),
      component.storage && scope.remember(dataVersionFact(component.name), version),
      recordFilled(scope, claims),
    ]);
    return { version, revision: digestOf(image).slice(0, 12) };
  }

  async route({ spec, internal }: Endpoint, member?: number): Promise<Route> {
    const { name, selector, ports } = spec.component;
    const port = ports[spec.ports[0].target] ?? internal.port;
    const candidates = async (): Promise<Pod[]> =>
      (await this.host.listOwned<Pod>(POD)).filter(
        (pod) =>
          hasLabels(pod, selector) &&
          (member === undefined || pod.metadata.name === memberName(name, member)),
      );
    if (!this.settings.inCluster) {
      return {
        address: internal,
        dial: async () => dialAny(this.host.client, await candidates(), port, name),
      };
    }
    if (member === undefined) return { address: internal };
    const podIp = (await candidates())[0]?.status?.podIP;
    if (!podIp) throw new Error(`${memberName(name, member)} has no running pod`);
    return { address: internal, dial: () => connectTo(podIp, port) };
  }

  private async site(): Promise<Site> {
    const { registry, clusterDomain } = this.settings;
    return { ...this.plane, registry, clusterDomain, assignsUserIds: await this.facts.isOpenShift() };
  }

  private async applyWorkload(
    scope: PartScope,
    component: Component,
    site: Site,
    template: PodTemplate,
  ): Promise<Deployment | StatefulSet> {
    const { host } = this;
    const place = { namespace: site.namespace, name: component.name };
    const wanted = component.storage
      ? statefulSetOf(component, site, template, await host.read<StatefulSet>({ ...STATEFUL_SET, ...place }))
      : deploymentOf(component, site, template, await host.read<Deployment>({ ...DEPLOYMENT, ...place }));
    return host.apply<Deployment | StatefulSet>(scope, wanted);
  }
}

/** An evicted pod lingers, and a deleted one takes a while to go. Neither says anything about the rollout. */
function isLive({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && status?.phase !== 'Failed' && status?.phase !== 'Succeeded';
}

async function connectTo(host: string, port: number): Promise<Socket> {
  const socket = connect({ host, port, noDelay: true });
  await once(socket, 'connect');
  return socket;
}
