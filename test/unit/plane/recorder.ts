import { groupOf } from '../../../src/apis/catalog.ts';
import { Graph } from '../../../src/engine/graph.ts';
import { dryRun } from '../../../src/parts/dry-run.ts';
import type { Component } from '../../../src/runtime/component.ts';
import { Services } from '../../../src/runtime/pods/services.ts';

export const SITE = { id: 'id', namespace: 'ns', clusterDomain: 'cluster.local', assignsUserIds: false };

const HOST_FACTS = { kubeflexConfig: async () => undefined, nodeAddresses: async () => [['192.0.2.1']] };

const CLUSTER = {
  serviceRange: async () => '10.43.0.0/16',
  isOpenShift: async () => false,
  image: (image) => image,
};

/** Whatever only a running plane could say. A dry run's own stand-in would show the names of parts. */
const LIVE = new Proxy(() => {}, {
  apply: () => LIVE,
  get(_, key) {
    if (key === 'then') return undefined;
    if (key === Symbol.iterator) return () => [].values();
    return key === 'toJSON' || key === Symbol.toPrimitive ? () => '<live>' : LIVE;
  },
});

export interface Recorded {
  components: Record<string, Component>;
  /** By target, and then by kind, namespace and name. */
  objects: Record<string, Record<string, any>>;
}

/** What a resource asks of its runtime and its targets once it has settled, with real certificates. */
export async function record(resource, onPods: boolean, cluster: object = {}): Promise<Recorded> {
  const group = await groupOf(resource)!.load();
  const { spec } = group.definitions.find(({ kind }) => kind === resource.kind)!;
  const object = { ...resource, spec: spec.parse(resource.spec) };
  let facts = { ...resource.status?.record.facts };
  let recorded: Recorded = { components: {}, objects: {} };
  // The second reconcile has the facts and Secrets of the first.
  for (let round = 0; round < 2; round++) {
    const earlier = recorded.objects;
    recorded = { components: {}, objects: {} };
    const graph = new Graph<any>();
    group.plan(graph, object);
    for (const part of graph.parts.values()) {
      const standIn = part.dryRun;
      if (!standIn) continue;
      part.dryRun = async (context) => {
        const ours = contextOf(context, recorded, earlier, onPods && { ...CLUSTER, ...cluster });
        try {
          return await part.converge(ours);
        } catch (error) {
          if (standIn === true) throw error;
          return standIn(ours);
        }
      };
    }
    const run = await dryRun(graph, { facts, onPods });
    if (run.stalls.length > 0) throw new Error(run.stalls.join('\n'));
    facts = run.facts;
  }
  return recorded;
}

function contextOf(context, { components, objects }: Recorded, earlier, cluster: object | false) {
  const target = (name: string) => targetOf((objects[name] ??= {}), earlier[name] ?? {});
  const host = target('host');
  const runtime = {
    cluster: cluster || undefined,
    serve: async (scope, service) =>
      cluster ? new Services(scope, host, HOST_FACTS, SITE).serve(service) : loopbackEndpointOf(service),
    async run(_, component) {
      components[component.name] = component;
      return { version: component.program.version, revision: '' };
    },
    obtain: async () => {},
    stop: async () => {},
    members: () => ({ lost: async () => [] }),
  };
  const targets = { host, open: async (name) => target(typeof name === 'string' ? name : 'other') };
  return {
    ...context,
    env: { ...context.env, id: SITE.id, namespace: SITE.namespace, runtime, targets },
    use(part) {
      const output = context.use(part);
      return typeof output === 'function' ? LIVE : output;
    },
  };
}

function targetOf(written: Record<string, any>, earlier: Record<string, any>) {
  const keyOf = (kind: string, { namespace = SITE.namespace, name }) =>
    `${kind} ${namespace === SITE.namespace ? '' : `${namespace}/`}${name}`;
  const read = async (ref) => earlier[keyOf(ref.kind, ref)];
  async function apply(_, object) {
    written[keyOf(object.kind, object.metadata)] = object;
    if (object.kind !== 'Service' || !object.spec.ports) return object;
    const ports = object.spec.ports.map((port) => ({ ...port, nodePort: port.nodePort ?? 30000 }));
    const status = { loadBalancer: { ingress: [{ ip: '192.0.2.2' }] } };
    return { ...object, spec: { ...object.spec, ports, clusterIPs: ['10.43.0.9'] }, status };
  }
  return {
    read,
    watch: read,
    provide: async () => {},
    remove: async () => {},
    apply,
    ensure: async (scope, ref, make) => apply(scope, (await read(ref)) ?? (await make())),
  };
}

export function replicaNamesOf(name: string, replicas: number, stateful?: boolean): string[] {
  return stateful ? Array.from({ length: replicas }, (_, index) => `${name}-${index}`) : [name];
}

/** A port is given by the name under which a home stores its number. */
function loopbackEndpointOf(spec) {
  const { name, replicas, stateful } = spec.component;
  const servers = replicaNamesOf(name, replicas, stateful).map((replica) => ({
    host: '127.0.0.1',
    port: `<${replica}/${spec.ports[0].target}>`,
  }));
  return { spec, internal: servers[0], external: servers[0], servers, names: ['127.0.0.1', 'localhost'] };
}
