import { Graph } from '../../../src/engine/graph.ts';
import { addInstance } from '../../../src/apis/karmada/instance.ts';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import { podTemplateOf } from '../../../src/runtime/pods/pod-template.ts';
import { claimOf } from '../../../src/runtime/pods/workloads.ts';

const SITE = { id: 'id', namespace: 'test', clusterDomain: 'cluster.local', assignsUserIds: false };
/** These only ask a running program. */
const CHECKS = [
  'api',
  'client-authorities',
  'controllers',
  'etcd-version',
  'etcd-upkeep',
  'cluster-api',
  'policies',
];
const SERVED = { conditions: ['Available', 'Established'].map((type) => ({ type, status: 'True' })) };
const USERS_SECRET = { data: { 'ca.crt': 'YQ==', 'tls.crt': 'YQ==', 'tls.key': 'YQ==' } };

let roots: Promise<object> | undefined;

/** Converges an instance's parts in order, and returns what they asked of the runtime and the targets. */
export async function built(spec: object, name = 'a', facts: Record<string, string> = {}) {
  const made = { workloads: {}, services: {}, objects: {}, read: [], waits: {}, notices: [] };
  const target = {
    read: async () => undefined,
    watch: async (ref) => made.read.push(ref) && (made.objects[`Secret/${ref.name}`] ?? USERS_SECRET),
    provide: async (ref) => made.read.push(ref),
    ensure: (_, __, make) => (roots ??= make()),
    async apply(_, object) {
      made.objects[`${object.kind}/${object.metadata.name}`] = object;
      return { ...object, status: SERVED };
    },
  };
  const runtime = {
    async serve(_, service) {
      made.services[service.name] = service;
      const address = { host: `${service.name}.test.svc`, port: service.ports[0].port };
      return { internal: address, external: address, servers: [address], names: [address.host] };
    },
    members: () => ({ lost: async () => [] }),
    async run(_, component) {
      const { replicas, selector, pod, exclusive } = component;
      const template = podTemplateOf(component, SITE, false);
      const claim = claimOf(component);
      made.workloads[component.name] = {
        replicas,
        selector,
        exclusive,
        template,
        claim,
        budget: pod?.disruptionBudget,
      };
      return { version: component.program.version };
    },
  };
  const graph = new Graph();
  addInstance(
    graph,
    { ...KARMADA, metadata: { namespace: 'test', name }, spec, status: { record: { facts } } },
    { home: () => target, crdBundle: (_, version) => ({ crds: [], converted: [version] }) },
  );

  const outputs = new Map<string, any>([['members', [{ name: 'edge', kubeconfig: 'of edge' }]]]);
  const context = {
    env: { namespace: 'test', runtime, jobs: new Map(), targets: { host: target, open: async () => target } },
    use: (part) => outputs.get(part.name),
    facts: () => facts,
    recall: (fact) => facts[fact],
    remember: async () => {},
    forget: async () => {},
    notice: ({ message }) => made.notices.push(message),
    wakeAt: () => {},
  };
  for (const part of graph.parts.values()) {
    if (outputs.has(part.name) || part.needs?.some((need) => !outputs.has(need.name))) continue;
    try {
      outputs.set(part.name, CHECKS.includes(part.name) ? {} : await part.converge(context));
      if (part.name === 'estimators') part.expand(graph, outputs.get(part.name));
    } catch (error) {
      if (error.reason !== 'Upgrading') throw error;
      made.waits[part.name] = error.message;
    }
  }
  return { ...made, crdsOf: outputs.get('crd-tarball').converted[0] };
}
