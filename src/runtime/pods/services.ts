import type { Address } from '../../base/address.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Fact } from '../../engine/facts.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import type { Manifest } from '../../kube/objects.ts';
import type { Endpoint, Exposure, ServiceSpec } from '../contract.ts';
import { NODE_ADDRESS, NODE_PORT, STARTED } from '../facts.ts';
import type { HostFacts } from './host-facts.ts';
import { DEPLOYMENT, type Deployment, SERVICE, type Service, STATEFUL_SET } from './kinds.ts';
import { mayRunOthersPods } from './replacement.ts';
import { PASSTHROUGHS } from './routes.ts';
import { memberHost, serviceHost, shortForms, type Site } from './site.ts';

type Chosen = Exposure & { type: NonNullable<Exposure['type']>; serviceType: string; agentsDial?: string };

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
    const outside = await this.outsideAddresses(spec, exposure, service);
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
    const config = await this.facts.kubeflexConfig();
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
    const stored = await host.read<Service>({ ...SERVICE, namespace: this.site.namespace, name: spec.name });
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
    const annotations = exposure.type in PASSTHROUGHS ? undefined : exposure.annotations;
    return {
      ...SERVICE,
      metadata: { name, namespace: this.site.namespace, labels: component.selector, annotations },
      spec: {
        type: exposure.serviceType,
        clusterIP: members ? 'None' : undefined,
        // Nodes and load balancers may have either family.
        ipFamilyPolicy: exposure.serviceType === 'ClusterIP' ? undefined : 'PreferDualStack',
        loadBalancerClass: exposure.loadBalancerClass,
        publishNotReadyAddresses: early || always ? true : undefined,
        selector: { ...selector, ...(turnsClientsAway && { 'planeyard.dev/closed': 'true' }) },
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

  /** The one for kubeconfigs first. */
  private async outsideAddresses(
    { name, publicName = name, ports: [port] }: ServiceSpec,
    exposure: Chosen,
    service: Service,
  ): Promise<Address[]> {
    const { scope, host, site } = this;
    const named = exposure.hostname ? [exposure.hostname] : [];
    switch (exposure.type) {
      case 'ClusterIP':
        return [];
      case 'NodePort': {
        const nodePort = service.spec.ports?.[0]?.nodePort ?? 0;
        const address = exposure.hostname ?? (await this.nodeAddress(name));
        return [{ host: address, port: nodePort }];
      }
      case 'LoadBalancer': {
        const given =
          service.status?.loadBalancer?.ingress?.flatMap(({ hostname, ip }) =>
            [hostname || [], ip || []].flat(),
          ) ?? [];
        if (given.length === 0) {
          throw new Waiting(
            'NoAddress',
            `Service ${site.namespace}/${name} has no address from a load balancer yet`,
          );
        }
        return [...named, ...given].map((address) => ({ host: address, port: port.port }));
      }
      default: {
        const metadata = { name: publicName, namespace: site.namespace };
        const hostname = await PASSTHROUGHS[exposure.type]({
          scope,
          host,
          metadata,
          service: name,
          port,
          exposure,
        });
        if (!hostname)
          throw new Waiting(
            'NoAddress',
            `${exposure.type} ${site.namespace}/${publicName} has no host name yet`,
          );
        return [{ host: hostname, port: exposure.port ?? 443 }];
      }
    }
  }

  /** A change reissues the certificate and outdates kubeconfigs, so the address moves only when its node is gone. */
  private async nodeAddress(service: string): Promise<string> {
    const addresses = await this.facts.nodeAddresses();
    const recorded = NODE_ADDRESS.of(service).get(this.scope);
    const address = addresses.find((candidate) => candidate === recorded) ?? addresses[0];
    if (!address) throw new Waiting('NoAddress', 'no node has an address for its node port yet');
    await NODE_ADDRESS.of(service).set(this.scope, address);
    return address;
  }
}
