import type { Duplex } from 'node:stream';
import { withRegistry } from '../../artifacts/image-reference.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasLabels, refOf } from '../../kube/objects.ts';
import { dialTcp } from '../../net/dial.ts';
import { type Component, memberName } from '../component.ts';
import {
  type Doorway,
  type Endpoint,
  EXITS,
  type HostingCluster,
  type Members,
  type PlaneIdentity,
  type Route,
  type Running,
  type Runtime,
  type RuntimeFactory,
  type ServiceSpec,
  type StopOptions,
} from '../contract.ts';
import { HOST_DOMAIN } from '../facts.ts';
import { ClientProbes } from './client-probes.ts';
import { USUAL_DOMAIN } from './cluster-domain.ts';
import { ComponentPods } from './component-pods.ts';
import { PodDoorway } from './doorway.ts';
import { FirstProbes } from './first-probes.ts';
import { HostFacts } from './host-facts.ts';
import { CLAIM, isServing, POD, type Pod } from './kinds.ts';
import { PodMembers } from './members.ts';
import { dialAny } from './pod-access.ts';
import { Services } from './services.ts';
import type { PodRuntimeSettings } from './settings.ts';
import type { Site } from './site.ts';
import { componentWorkloads, stopWorkloads } from './stopping.ts';

const DOMAIN_ANNOTATION = 'planeyard.dev/dns-domain';

export function podRuntime(settings: PodRuntimeSettings): RuntimeFactory {
  const factsByClient = new WeakMap<KubeClient, HostFacts>();
  return (plane, { host }, wake) => {
    if (!(host instanceof ClusterTarget)) throw new Error('Pods need a cluster as their host.');
    const facts = factsByClient.get(host.client) ?? new HostFacts(host.client, settings.inCluster);
    factsByClient.set(host.client, facts);
    return new PodRuntime(plane, host, facts, settings, wake);
  };
}

class PodRuntime implements Runtime {
  readonly cluster: HostingCluster = {
    serviceRange: () => this.facts.serviceRange(),
    isOpenShift: () => this.facts.isOpenShift(),
    image: (reference) => withRegistry(reference, this.settings.registry),
    refreshFiles: async ({ selector }) => {
      const touch = {
        metadata: { annotations: { 'planeyard.dev/files-changed': new Date().toISOString() } },
      };
      for (const pod of await this.podsOf(selector)) await this.host.client.patch(refOf(pod), touch);
    },
  };
  readonly doorway: Doorway;
  private readonly firstProbes: FirstProbes;
  private readonly unsubscribe: () => void;
  private readonly probes = new ClientProbes((pod, port) => this.dial(pod, port));

  constructor(
    private readonly plane: PlaneIdentity,
    private readonly host: ClusterTarget,
    private readonly facts: HostFacts,
    private readonly settings: PodRuntimeSettings,
    wake: () => void,
  ) {
    this.firstProbes = new FirstProbes((pod, port) => this.dial(pod, port), wake);
    this.unsubscribe = facts.subscribe(wake);
    this.doorway = new PodDoorway(host, plane.namespace, (endpoint) => this.routesToEach(endpoint));
  }

  close(): void {
    this.unsubscribe();
    this.firstProbes.close();
  }

  async serve(scope: PartScope, spec: ServiceSpec): Promise<Endpoint> {
    return new Services(scope, this.host, this.facts, await this.site(scope)).serve(spec);
  }

  /** Nodes pull images, and a rollout keeps the old pods while they cannot. */
  obtain({ image }: Component['program']): Promise<string> {
    return Promise.resolve(this.cluster.image(image));
  }

  async run(scope: PartScope, component: Component): Promise<Running> {
    const site = await this.site(scope);
    try {
      return await new ComponentPods(scope, this.host, site, this.probes, this.firstProbes).run(component);
    } catch (error) {
      // A program that cannot look up another says only that it timed out.
      const hasExited =
        (error instanceof Waiting || error instanceof Stalled) && EXITS.includes(error.reason);
      const found = hasExited && (await this.facts.clusterDomain());
      const setting = this.plane.clusterDomain?.()
        ? 'the dnsDomain of its spec'
        : "the operator's --cluster-domain";
      if (found && found !== site.clusterDomain)
        error.message = `${error.message.replace(/\.$/, '')}. It looks for Services in ${site.clusterDomain}, and the host's DNS domain is ${found}: see ${setting}.`;
      throw error;
    }
  }

  stop(options: StopOptions): Promise<void> {
    return stopWorkloads(this.host, this.plane.namespace, options);
  }

  members(scope: PartScope, store: Component): Members {
    return new PodMembers(scope, this.host, () => this.site(scope), store);
  }

  async route({ spec, internal }: Endpoint, member?: number): Promise<Route> {
    const { name, selector, ports, behindDoor } = spec.component;
    const port = ports[spec.ports[0].target] ?? internal.port;
    const candidates = async (): Promise<Pod[]> =>
      (await this.podsOf(selector)).filter(
        (pod) => member === undefined || pod.metadata.name === memberName(name, member),
      );
    if (!this.settings.inCluster) {
      return {
        address: internal,
        dial: async () => dialAny(this.host.client, await candidates(), port, name),
      };
    }
    if (behindDoor) {
      // The Service may lead to the door.
      const dial = async (): Promise<Duplex> => {
        const pod = (await candidates()).find(isServing);
        if (!pod) throw new Error(`${name} has no ready pod`);
        return this.dial(pod, port);
      };
      return { address: internal, dial };
    }
    if (member === undefined) return { address: internal };
    const podIp = (await candidates())[0]?.status?.podIP;
    if (!podIp) throw new Error(`${memberName(name, member)} has no running pod`);
    return { address: internal, dial: () => dialTcp({ host: podIp, port }) };
  }

  private async routesToEach({ spec, internal }: Endpoint): Promise<Route[]> {
    const port = spec.component.ports[spec.ports[0].target] ?? internal.port;
    return (await this.podsOf(spec.component.selector))
      .filter(isServing)
      .toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name))
      .map((pod) => ({ address: internal, dial: () => this.dial(pod, port) }));
  }

  private async podsOf(selector: Component['selector']): Promise<Pod[]> {
    return (await this.host.listOwned<Pod>(POD, this.plane.namespace)).filter((pod) =>
      hasLabels(pod, selector),
    );
  }

  private dial(pod: Pod, port: number): Promise<Duplex> {
    return this.settings.inCluster
      ? dialTcp({ host: pod.status?.podIP ?? '', port })
      : dialAny(this.host.client, [pod], port, pod.metadata.name);
  }

  private async site(scope: PartScope): Promise<Site> {
    const { id, namespace } = this.plane;
    const clusterDomain =
      this.plane.clusterDomain?.() ?? this.settings.clusterDomain ?? (await this.domainOfHost(scope));
    return {
      id,
      namespace,
      clusterDomain,
      annotations:
        clusterDomain !== USUAL_DOMAIN && clusterDomain === HOST_DOMAIN.get(scope)
          ? { [DOMAIN_ANNOTATION]: clusterDomain }
          : undefined,
      registry: this.settings.registry,
      networkPolicies: this.settings.networkPolicies,
      assignsUserIds: await this.facts.isOpenShift(),
    };
  }

  /** Decided once, since certificates and etcd's members bear it. */
  private async domainOfHost(scope: PartScope): Promise<string> {
    const found = HOST_DOMAIN.get(scope) ?? (await this.facts.clusterDomain()) ?? USUAL_DOMAIN;
    // A plane that was made in the usual domain stays there: many clusters answer for it besides their own.
    if (found !== USUAL_DOMAIN && !HOST_DOMAIN.get(scope) && !(await this.wasMadeOutside(found)))
      await HOST_DOMAIN.set(scope, found);
    return HOST_DOMAIN.get(scope) ?? USUAL_DOMAIN;
  }

  private async wasMadeOutside(domain: string): Promise<boolean> {
    const { host, plane } = this;
    const made = await Promise.all([
      componentWorkloads(host, plane.namespace),
      host.listOwned(CLAIM, plane.namespace),
    ]);
    const domains = made.flat().map(({ metadata }) => metadata.annotations?.[DOMAIN_ANNOTATION]);
    return domains.length > 0 && !domains.includes(domain);
  }
}
