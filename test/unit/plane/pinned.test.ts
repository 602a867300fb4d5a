import { expect, test, vi } from 'vitest';
import { Document, isMap, isScalar, visit } from 'yaml';
import { differenceOf, outlineOf, sorted } from './outline.ts';
import { record } from './recorder.ts';

// The files in pinned/ are what release 0.1.0 runs. A change of a component in them restarts it in every plane of every
// user when the operator is upgraded, so do not update them to make this pass. Add a case for a new field.

// The simulator's program is pinned by its name, and not by each line of it.
vi.mock('node:fs/promises', async (original) => {
  const real = await original<any>();
  const readFile = (path, options) =>
    String(path).endsWith('/simulator.js')
      ? Promise.resolve('// the simulator')
      : real.readFile(path, options);
  return { ...real, readFile };
});

const plane = (spec: object, rest = {}) => ({
  apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1',
  kind: 'ControlPlane',
  metadata: { name: 'demo' },
  spec: { type: 'k8s', ...spec },
  ...rest,
});

const store = (spec: object) => ({
  apiVersion: 'planeyard.dev/v1alpha1',
  kind: 'DataStore',
  metadata: { name: 'demo' },
  spec,
});

/** With the components that the operator writes into every Karmada. */
const karmada = (components: object, spec = {}) => ({
  apiVersion: 'operator.karmada.io/v1alpha1',
  kind: 'Karmada',
  metadata: { namespace: 'ns', name: 'demo' },
  spec: {
    ...spec,
    components: {
      etcd: { local: {} },
      karmadaAPIServer: {},
      karmadaAggregatedAPIServer: {},
      kubeControllerManager: {},
      karmadaControllerManager: {},
      karmadaScheduler: {},
      karmadaWebhook: {},
      karmadaMetricsAdapter: {},
      ...components,
    },
  },
});

// Keys are in the order in which an API server returns them. Each has a flag that is new and one that replaces ours.
const featureGates = { Alpha: true, Beta: false };
const tuned = (replaced: object) => ({
  replicas: 3,
  featureGates,
  extraArgs: sorted({ ...replaced, v: '4' }),
});
const tunedKubernetes = {
  etcd: tuned({ 'snapshot-count': '500', 'heartbeat-interval': '200' }),
  apiServer: tuned({ 'authorization-mode': 'RBAC', 'enable-admission-plugins': 'AlwaysPullImages' }),
  controllerManager: tuned({ controllers: '*', 'feature-gates': 'Gamma=true' }),
};
const placed = {
  imagePullPolicy: 'Always',
  imagePullSecrets: [{ name: 'pull' }],
  resources: { limits: { memory: '1Gi' } },
  nodeSelector: { disk: 'ssd' },
  affinity: { nodeAffinity: {} },
  tolerations: [{ key: 'planes', operator: 'Exists' }],
  priorityClassName: 'high',
  labels: { team: 'a' },
  annotations: { note: 'b' },
};
const claimed = { status: { record: { facts: { 'pool.member': 'warm-1' } } } };

interface Case {
  resource: object;
  /** The snapshot holds only what differs from this case. */
  like?: string;
  podsOnly?: boolean;
}

const CASES: Record<string, Case> = {
  k8s: { resource: plane({}) },
  'k8s-workloads': { like: 'k8s', resource: plane({ workloads: true }) },
  'k8s-simulated': { like: 'k8s-workloads', resource: plane({ nodes: { simulated: { count: 3 } } }) },
  'k8s-workers': { like: 'k8s-workloads', resource: plane({ nodes: { workers: {} } }) },
  'k8s-konnectivity': { like: 'k8s-workers', resource: plane({ nodes: { workers: { konnectivity: {} } } }) },
  'k8s-shared': { like: 'k8s', resource: plane({ backend: 'shared' }) },
  'k8s-tuned': {
    like: 'k8s-workloads',
    resource: plane({
      workloads: true,
      components: { ...tunedKubernetes, scheduler: tuned({ 'leader-elect': 'true' }) },
    }),
  },
  'k8s-placed': {
    like: 'k8s',
    resource: plane({
      version: '1.33.4',
      certSANs: ['demo.example', '192.0.2.7'],
      certificates: { lifetime: '720h', generation: 1 },
      exposure: { type: 'LoadBalancer', annotations: { lb: 'internal' } },
      components: {
        etcd: { ...placed, storage: { size: '2Gi', storageClassName: 'fast' } },
        apiServer: { ...placed, image: 'registry.example/apiserver:v1.33.4' },
      },
    }),
  },
  'pool-member': {
    like: 'k8s',
    resource: plane({}, { metadata: { name: 'warm-1', labels: { 'planeyard.dev/pool': 'warm' } } }),
  },
  'pool-claim': { like: 'pool-member', resource: plane({ pool: 'warm' }, claimed) },
  karmada: {
    like: 'k8s',
    resource: plane({ type: 'karmada', karmada: { search: true, descheduler: true } }),
  },
  'karmada-shared': {
    like: 'karmada',
    resource: plane({
      type: 'karmada',
      backend: 'shared',
      components: { ...tunedKubernetes, etcd: undefined },
    }),
  },
  ocm: { like: 'k8s', resource: plane({ type: 'ocm' }) },
  'ocm-tuned': {
    like: 'ocm',
    resource: plane({
      type: 'ocm',
      ocm: { featureGates: { DefaultClusterSet: false, ManifestWorkReplicaSet: true } },
      components: tunedKubernetes,
    }),
  },
  vcluster: { like: 'k8s', podsOnly: true, resource: plane({ type: 'vcluster' }) },
  'vcluster-tuned': {
    like: 'vcluster',
    podsOnly: true,
    resource: plane({
      type: 'vcluster',
      certSANs: ['demo.example'],
      vcluster: { dnsImage: 'registry.example/coredns:1' },
      components: { ...tunedKubernetes, syncer: placed },
    }),
  },
  'karmada-kind': { resource: karmada({}) },
  'karmada-kind-tuned': {
    like: 'karmada-kind',
    resource: karmada(
      {
        etcd: { external: { endpoints: ['https://etcd.example:2379'], secretRef: { name: 'etcd' } } },
        karmadaAPIServer: {
          ...tunedKubernetes.apiServer,
          ...placed,
          serviceType: 'NodePort',
          serviceSubnet: '10.200.0.0/16',
          certSANs: ['hub.example'],
          extraVolumes: [{ name: 'audit', configMap: { name: 'audit' } }],
          extraVolumeMounts: [{ name: 'audit', mountPath: '/audit' }],
          sidecarContainers: [{ name: 'kms', image: 'registry.example/kms:1' }],
          podDisruptionBudgetConfig: { minAvailable: 2 },
        },
        karmadaAggregatedAPIServer: {
          ...tuned({ 'tls-min-version': 'VersionTLS12' }),
          certSANs: ['a.example'],
        },
        kubeControllerManager: { ...tuned({}), controllers: ['*', 'job', '-ttl-after-finished'] },
        karmadaControllerManager: { ...tuned({}), controllers: ['*', '-hpaScaleTargetMarker'] },
        karmadaScheduler: tuned({ 'leader-elect': 'true' }),
        karmadaWebhook: { imageRepository: 'registry.example/webhook', imageTag: 'v1.18.1' },
        karmadaMetricsAdapter: { replicas: 1 },
        karmadaDescheduler: { extraArgs: { v: '4' } },
        karmadaSearch: { extraArgs: { v: '4' } },
      },
      { featureGates: { Beta: true, Failover: true }, customCertificate: { leafCertValidityDays: 30 } },
    ),
  },
  'karmada-kind-etcd': {
    like: 'karmada-kind',
    resource: karmada({
      etcd: {
        local: {
          replicas: 3,
          serverCertSANs: ['etcd.example'],
          peerCertSANs: ['peer.example'],
          volumeData: { volumeClaim: { metadata: { name: 'data' }, spec: { storageClassName: 'fast' } } },
        },
      },
    }),
  },
  'k8s-quota': { like: 'k8s', resource: plane({ components: { etcd: { quota: '4Gi' } } }) },
  'karmada-kind-quota': { like: 'karmada-kind', resource: karmada({ etcd: { local: { quota: '4Gi' } } }) },
  'data-store': { resource: store({}) },
  'data-store-tuned': { like: 'data-store', resource: store({ quota: '4Gi', etcd: tunedKubernetes.etcd }) },
};

/** Arguments and files get a line each, and whatever else is small or deep gets one line. */
function render(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Collection(_, node, path) {
      const key = String((path.at(-1) as { key?: unknown }).key);
      const depth = path.filter(isMap).length;
      const isFlat = isMap(node) && node.items.every((pair) => isScalar(pair.value));
      if (!/^(command|arguments|files|volumes)/.test(key))
        node.flow = depth > 3 || (depth > 2 && (isFlat || !isMap(node)));
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

const outlines = new Map<string, Promise<object>>();

function outline(name: string, runtime: string): Promise<object> {
  const [key, onPods] = [`${name}.${runtime}`, runtime === 'pods'];
  const make = async () => sorted(outlineOf(await record(CASES[name].resource, onPods), onPods));
  if (!outlines.has(key)) outlines.set(key, make());
  return outlines.get(key)!;
}

for (const [name, { like, podsOnly }] of Object.entries(CASES)) {
  test.each(podsOnly ? ['pods'] : ['pods', 'processes'])(`${name} on %s is as released`, async (runtime) => {
    const whole = await outline(name, runtime);
    const text = like
      ? `# What differs from ${like}.${runtime}.snap\n${render(differenceOf(await outline(like, runtime), whole))}`
      : render(whole);
    await expect(text).toMatchFileSnapshot(`pinned/${name}.${runtime}.snap`);
  });
}
