import { messageOf } from '../base/errors.ts';
import { Stalled, Waiting } from '../engine/errors.ts';
import type { Part, PartDefinition } from '../engine/graph.ts';
import { Ledger } from '../engine/ledger.ts';
import type { ObjectTarget } from '../engine/targets/target.ts';
import type { KubeObject, Manifest } from '../kube/objects.ts';
import type { Component } from '../runtime/component.ts';
import type { Endpoint, Runtime, ServiceSpec } from '../runtime/contract.ts';
import { openPlane, type PlaneContext, type PlaneEnvironment, type PlaneGraph } from './environment.ts';

// A dry run goes through a graph with no host, no keys and no I/O, and writes down what its parts ask for. That says
// little by itself, but two dry runs differ exactly where their specs make a difference.

export interface DryRun {
  /** By the name of their part. */
  components: Map<string, Component>;
  /** What goes to the host, by kind and name. */
  objects: Map<string, unknown>;
  /** Why a part would need a person. */
  stalls: string[];
  /** Parts that could not be worked out. */
  unknown: string[];
  facts: Record<string, string>;
}

/** Each dry run of one resource starts with the facts that the last ended with. */
export async function dryRun(
  graph: PlaneGraph,
  { facts, onPods }: { facts: Record<string, string>; onPods: boolean },
): Promise<DryRun> {
  const seen: DryRun = { components: new Map(), objects: new Map(), stalls: [], unknown: [], facts };
  const ledger = new Ledger({ facts }, () => Promise.resolve());
  const outputs = new Map<string, unknown>();
  for (const part of graph.parts.values()) {
    const runtime = standInRuntime(seen, part.name, onPods);
    const env = openPlane('plane', { id: 'id', wake() {} }, standInHost(seen), () => runtime);
    try {
      outputs.set(part.name, await perform(part, contextOf(env, ledger, outputs)));
    } catch (error) {
      if (error instanceof Stalled) seen.stalls.push(`${part.name}: ${messageOf(error)}`);
      else if (part.dryRun && part.tag !== 'objects' && !(error instanceof Waiting))
        seen.unknown.push(part.name);
      outputs.set(part.name, asItIsNow(part.name));
    }
  }
  return { ...seen, facts: ledger.content.facts };
}

function perform(part: PartDefinition<PlaneEnvironment>, context: PlaneContext): unknown {
  if (!part.dryRun) return asItIsNow(part.name);
  return part.dryRun === true ? part.converge(context) : part.dryRun(context);
}

function contextOf(env: PlaneEnvironment, ledger: Ledger, outputs: Map<string, unknown>): PlaneContext {
  return {
    env,
    signal: new AbortController().signal,
    use: <Output>({ name }: Part<Output>) => outputs.get(name) as Output,
    stateOf: () => undefined,
    own: () => Promise.resolve(),
    disown() {},
    facts: () => ledger.content.facts,
    recall: (fact) => ledger.recall(fact),
    remember: (fact, value) => ledger.remember(fact, value),
    forget: (fact) => ledger.forget(fact),
    wakeAt() {},
    notice() {},
  };
}

/** Stands for an output that only a running plane could give. Whatever is read from it is the same each time. */
function asItIsNow(path: string): unknown {
  return new Proxy(() => {}, {
    apply: () => asItIsNow(path),
    get(_, key) {
      if (key === 'then') return undefined;
      if (key === Symbol.iterator) return () => [path].values();
      return key === 'toJSON' || key === Symbol.toPrimitive
        ? () => path
        : asItIsNow(`${path}.${String(key)}`);
    },
  });
}

function standInHost({ objects }: DryRun): ObjectTarget {
  const nothing = (): Promise<undefined> => Promise.resolve(undefined);
  const apply = <T extends KubeObject>(_: unknown, object: Manifest): Promise<T> => {
    objects.set(`${object.kind} ${object.metadata.name}`, object);
    return Promise.resolve(object as KubeObject as T);
  };
  return {
    read: nothing,
    watch: nothing,
    provide: nothing,
    remove: nothing,
    apply,
    ensure: async (scope, _, make) => apply(scope, await make()),
    unwatch() {},
    close() {},
  };
}

function standInRuntime(seen: DryRun, part: string, onPods: boolean): Runtime {
  const live = asItIsNow('runtime') as Runtime;
  return {
    cluster: {
      serviceRange: () => Promise.resolve('range'),
      isOpenShift: () => Promise.resolve(false),
      image: (reference) => reference,
      refreshFiles: () => Promise.resolve(),
    },
    doorway: live.doorway,
    serve(_, service) {
      if (onPods) seen.objects.set(`Service ${service.name}`, [service.ports, service.exposure]);
      return Promise.resolve(endpointOf(service, onPods));
    },
    run(_, component) {
      seen.components.set(part, component);
      return Promise.resolve({ version: component.program.version, revision: '' });
    },
    obtain: ({ image }) => Promise.resolve(image),
    stop: () => Promise.resolve(),
    members: (...args) => live.members(...args),
    route: (...args) => live.route(...args),
    close() {},
  };
}

/** With an address that changes whenever the real one may. */
function endpointOf(spec: ServiceSpec, onPods: boolean): Endpoint {
  const { type, hostname, port, nodePort, ipFamilies = [] } = (onPods && spec.exposure) || {};
  const internal = { host: spec.name, port: spec.ports[0].port };
  const external = { host: hostname ?? type ?? spec.name, port: port ?? nodePort ?? internal.port };
  const { stateful, replicas } = spec.component;
  const count = stateful && (spec.members || !onPods) ? replicas : 1;
  const servers = Array.from({ length: count }, (_, index) => ({
    ...internal,
    host: `${spec.name}-${index}`,
  }));
  const names = [internal, external, ...(onPods ? servers : [])].map(({ host }) => host).concat(ipFamilies);
  const others = spec.ports.slice(1).map(({ name, port: number }) => {
    const [inside, outside] = [internal, external].map(({ host }) => ({ host, port: number }));
    return [name, { internal: inside, external: outside }];
  });
  const otherPorts =
    others.length > 0 && !spec.members ? (Object.fromEntries(others) as Endpoint['otherPorts']) : undefined;
  return { spec, internal, external, otherPorts, servers, names, inClusterDns: onPods };
}
