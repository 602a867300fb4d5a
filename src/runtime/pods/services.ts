import { isIP } from 'node:net';
import type { Address } from '../../base/address.ts';
import { sameJson } from '../../base/digest.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Fact } from '../../engine/facts.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { Manifest } from '../../kube/objects.ts';
import {
  type Endpoint,
  type Exposure,
  type Front,
  IP_FAMILIES,
  type ServiceSpec,
  unsupported,
} from '../contract.ts';
import { DIVERTED, NODE_ADDRESS, NODE_PORT, STARTED } from '../facts.ts';
import type { HostFacts } from './host-facts.ts';
import { CLOSED_LABEL, DEPLOYMENT, type Deployment, SERVICE, type Service, STATEFUL_SET } from './kinds.ts';
import { mayRunOthersPods } from './replacement.ts';
import { addressesOf, PASSTHROUGHS } from './routes.ts';
import { memberHost, serviceHost, shortForms, type Site } from './site.ts';

type Chosen = Exposure & { type: NonNullable<Exposure['type']>; serviceType: string; agentsDial?: string };

interface Outside {
  /** The one for kubeconfigs first. */
  addresses: Address[];
  front?: Front;
}

const familyOf = (address: string): string => `IPv${isIP(address)}`;

function familiesOf({ ipFamilies, serviceType }: Chosen): Service['spec'] {
  if (ipFamilies)
    return { ipFamilies, ipFamilyPolicy: ipFamilies.length > 1 ? 'RequireDualStack' : 'SingleStack' };
  // Nodes and load balancers may have either family.
  return { ipFamilyPolicy: serviceType === 'ClusterIP' ? undefined : 'PreferDualStack' };
}

function nodePortFact({ name, ports }: ServiceSpec, index: number): Fact<number> {
  return NODE_PORT.of(index === 0 ? name : `${name}.${ports[index]?.name}`);
}

/** Gives components their Services, and exposes those that ask for it. */
export class Services {
  constructor(
    private readonly scope: PartScope,
    private readonly host: ClusterTarget,
    private readonly facts: HostFacts,
    private readonly site: Site,
  ) {}

  async serve(spec: ServiceSpec): Promise<Endpoint> {
    const { name, component, ports } = spec;
    if (component.listenAddress)
      this.scope.notice(
        unsupported('listenAddress is for the local host. On pods, spec.exposure gives the address.'),
      );
    const exposure = await this.choose(spec);
    const service = await this.applyService(spec, exposure);
    const internal = { host: serviceHost(this.site, name), port: ports[0].port };
    if (spec.members) {
      const names = Array.from({ length: component.replicas }, (_, index) =>
        memberHost(this.site, name, component.name, index),
      );
      return {
        spec,
        internal,
        external: internal,
        servers: names.map((host) => ({ ...internal, host })),
        names,
      };
    }
    const { addresses: outside, front } = await this.outside(spec, exposure, service);
    const nodePort = service.spec.ports?.[0]?.nodePort;
    // Also the one behind an Ingress, which agents dial.
    if (exposure.serviceType === 'NodePort' && nodePort) await NODE_PORT.of(name).set(this.scope, nodePort);
    const forAgents =
      exposure.agentsDial && nodePort ? { host: exposure.agentsDial, port: nodePort } : undefined;
    const names = [
      ...shortForms(internal.host),
      ...[...outside, ...(forAgents ? [forAgents] : [])].map(({ host }) => host),
      ...(spec.exposure ? (service.spec.clusterIPs ?? []) : []),
    ];
    return {
      spec,
      internal,
      external: outside[0] ?? internal,
      front,
      forAgents,
      otherPorts: await this.otherPorts(spec, exposure, service, outside[0]),
      servers: [internal],
      names,
      inClusterDns: true,
    };
  }

  private async choose({ name, publicName = name, exposure }: ServiceSpec): Promise<Chosen> {
    const type = exposure ? exposure.type : 'ClusterIP';
    if (type) return { serviceType: type in PASSTHROUGHS ? 'ClusterIP' : type, ...exposure, type };
    // KubeFlex's Service has a node port behind its Ingress too, which agents in other kind clusters dial.
    const serviceType = 'NodePort';
    const config = !exposure?.isDialledByAddress && (await this.facts.kubeflexConfig());
    if (!config) return { type: 'NodePort', serviceType };
    if (config.isOpenShift === 'true') return { type: 'Route', serviceType };
    const hostname = `${publicName}.${config.domain || 'localtest.me'}`;
    return {
      type: 'Ingress',
      serviceType,
      ingressClassName: 'nginx',
      hostname,
      // A name under localtest.me is loopback wherever it is looked up.
      agentsDial: config.hostContainer || 'kubeflex-control-plane',
      port: Number(config.externalPort) || 9443,
    };
  }

  private async applyService(spec: ServiceSpec, exposure: Chosen): Promise<Service> {
    const { scope, host } = this;
    const stored = await this.storedService(spec, exposure);
    // Until the first start, the only clients are the plane's own components. They poll, and would lose a probe's
    // period and a proxy's sync. A Service that is taken over has other clients.
    const early =
      !STARTED.of(spec.component.name).get(scope) &&
      (!stored || stored.spec.publishNotReadyAddresses === true);
    const selector = stored && !early ? await this.selectorOf(spec) : spec.component.selector;
    const apply = (nodePorts: (number | undefined)[]): Promise<Service> =>
      host.apply<Service>(scope, this.serviceOf(spec, exposure, { early, selector }, nodePorts));
    if (exposure.serviceType !== 'NodePort' || stored) return apply([exposure.nodePort]);
    // Users' kubeconfigs name the old ports, so a Service that comes back asks for them again.
    const [earlier, ...others] = spec.ports.map((_, index) => nodePortFact(spec, index).get(scope));
    const first = exposure.nodePort ?? earlier;
    const choices = [[first, ...others], [first], [exposure.nodePort]];
    const attempt = ([choice = [], ...rest]: typeof choices): Promise<Service> =>
      apply(choice).catch((error: unknown) =>
        error instanceof Stalled && rest.length > 0 ? attempt(rest) : Promise.reject(error),
      );
    return attempt(choices);
  }

  /** A Service cannot change its first family, so one that has another makes way. */
  private async storedService({ name }: ServiceSpec, exposure: Chosen): Promise<Service | undefined> {
    const { host, site } = this;
    const ref = { ...SERVICE, namespace: site.namespace, name };
    const stored = await host.read<Service>(ref);
    const { ipFamilies } = exposure;
    if (!ipFamilies || sameJson(stored?.spec.ipFamilies, ipFamilies)) return stored;
    const trial = {
      ...SERVICE,
      metadata: { name: 'planeyard-family-check', namespace: site.namespace },
      spec: { ...familiesOf(exposure), ports: [{ port: 443 }] },
    };
    await host.client.create(trial, { dryRun: true }).catch((error: unknown) => {
      if (!isApiError(error, 422)) throw error;
      throw new Stalled(
        'ExposureUnavailable',
        `the host gives no Service ${ipFamilies.join(' and ')}. Change or remove spec.exposure.ipFamilies. ${error.message}`,
      );
    });
    if (!stored || stored.spec.ipFamilies?.[0] === ipFamilies[0]) return stored;
    await host.remove({ target: host.name, ...ref });
    return undefined;
  }

  /** Until ours have replaced them for good, another operator's pods are known only by their workload's labels. Ours get both. */
  private async selectorOf({ component }: ServiceSpec): Promise<Record<string, string>> {
    const { name, selector, stateful } = component;
    const { namespace } = this.site;
    const kind = stateful ? STATEFUL_SET : DEPLOYMENT;
    const workload = STARTED.of(name).get(this.scope)
      ? (await this.host.listOwned<Deployment>(kind, namespace)).find(
          (it) => it.metadata.name === name && mayRunOthersPods(it),
        )
      : await this.host.read<Deployment>({ ...kind, namespace, name });
    return workload?.spec.selector.matchLabels ?? selector;
  }

  private async otherPorts(
    spec: ServiceSpec,
    { type }: Chosen,
    service: Service,
    outside: Address | undefined,
  ): Promise<Endpoint['otherPorts']> {
    const others: NonNullable<Endpoint['otherPorts']> = {};
    for (const [index, { name, port }] of [...spec.ports.entries()].slice(1)) {
      const internal = { host: serviceHost(this.site, spec.name), port };
      const nodePort = service.spec.ports?.find((it) => it.name === name)?.nodePort ?? 0;
      if (type === 'NodePort') await nodePortFact(spec, index).set(this.scope, nodePort);
      const external = { host: (outside ?? internal).host, port: type === 'NodePort' ? nodePort : port };
      others[name] = { internal, external: type in PASSTHROUGHS ? undefined : external };
    }
    return spec.ports.length > 1 ? others : undefined;
  }

  private serviceOf(
    { name, component, ports, members, servesUnready, turnsClientsAway }: ServiceSpec,
    exposure: Chosen,
    { early, selector }: { early: boolean; selector: Record<string, string> },
    nodePorts: (number | undefined)[],
  ): Manifest {
    // Members must find each other to get ready, and a lone one has no other to take its requests.
    const always = members || servesUnready || (component.stateful && component.replicas === 1);
    const isClosed = turnsClientsAway || (component.behindDoor && DIVERTED.get(this.scope));
    const annotations = exposure.type in PASSTHROUGHS ? undefined : exposure.annotations;
    return {
      ...SERVICE,
      metadata: { name, namespace: this.site.namespace, labels: component.selector, annotations },
      spec: {
        type: exposure.serviceType,
        clusterIP: members ? 'None' : undefined,
        ...familiesOf(exposure),
        loadBalancerClass: exposure.loadBalancerClass,
        publishNotReadyAddresses: early || always ? true : undefined,
        selector: { ...selector, ...(isClosed && { [CLOSED_LABEL]: 'true' }) },
        ports: ports.map((port, index) => ({
          name: port.name,
          protocol: 'TCP',
          port: port.port,
          targetPort: component.ports[port.target],
          nodePort: nodePorts[index],
        })),
      },
    };
  }

  private async outside(
    { name, publicName = name, ports: [port] }: ServiceSpec,
    exposure: Chosen,
    service: Service,
  ): Promise<Outside> {
    const { scope, host, facts, site } = this;
    const named = exposure.hostname ? [exposure.hostname] : [];
    const at = (hosts: string[], number: number): Address[] =>
      hosts.map((it) => ({ host: it, port: number }));
    switch (exposure.type) {
      case 'ClusterIP':
        return { addresses: [] };
      case 'NodePort': {
        const hosts = exposure.hostname ? named : await this.nodeAddresses(name, exposure, service);
        const [first = ''] = hosts;
        const families: string[] | undefined = service.spec.ipFamilies;
        const addresses = at(hosts, service.spec.ports?.[0]?.nodePort ?? 0);
        if (!isIP(first) || exposure.hostname || families?.includes(familyOf(first)) !== false)
          return { addresses };
        const fix = `Set spec.exposure.ipFamilies to [${families.join(', ')}].`;
        const message = `Service ${site.namespace}/${name} has no ${familyOf(first)} node port. ${fix}`;
        return { addresses, front: { addresses: [], fix, fault: { reason: 'WrongFamily', message } } };
      }
      case 'LoadBalancer': {
        const isSecond = (address: string): number => Number(familyOf(address) === exposure.ipFamilies?.[1]);
        const given = addressesOf(service).sort((a, b) => isSecond(a) - isSecond(b));
        if (given.length === 0) {
          throw new Waiting(
            'NoAddress',
            `Service ${site.namespace}/${name} has no address from a load balancer yet`,
          );
        }
        const fix = 'Have the load balancer forward TCP, with no certificate of its own.';
        return { addresses: at([...named, ...given], port.port), front: { addresses: given, fix } };
      }
      default: {
        const metadata = { name: publicName, namespace: site.namespace };
        const way = { scope, host, facts, metadata, service: name, port, exposure };
        const { hostname, front } = await PASSTHROUGHS[exposure.type](way);
        if (!hostname)
          throw new Waiting(
            'NoAddress',
            `${exposure.type} ${site.namespace}/${publicName} has no host name yet`,
          );
        return { addresses: at([hostname], exposure.port ?? 443), front };
      }
    }
  }

  /**
   * Of one node: one for each family that was asked for, else one that the Service has a port on. A change reissues the
   * certificate and outdates kubeconfigs, so they move only when their node is gone.
   */
  private async nodeAddresses(name: string, { ipFamilies }: Chosen, service: Service): Promise<string[]> {
    const served: string[] = service.spec.ipFamilies ?? [...IP_FAMILIES];
    const recorded = NODE_ADDRESS.of(name).get(this.scope) ?? '';
    const choose = (all: string[]): string[] =>
      ipFamilies?.flatMap((family) => all.find((it) => familyOf(it) === family) ?? []) ??
      all.filter((it) => it === recorded || served.includes(familyOf(it))).slice(0, 1);
    const nodes = (await this.facts.nodeAddresses()).filter((all) => choose(all).length > 0);
    const node = nodes.find((all) => all.includes(recorded)) ?? nodes[0] ?? [];
    const [address, ...others] = choose(node);
    if (!address)
      throw new Waiting('NoAddress', `no node has an ${served.join(' or ')} address for its node port yet`);
    await NODE_ADDRESS.of(name).set(this.scope, address);
    return [address, ...others];
  }
}
