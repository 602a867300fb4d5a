import type { KubeClient } from '../../src/kube/client.ts';

// Pods whose commands do on a real node what their annotations say on a simulated one.

const image = 'docker.io/library/busybox:latest';
const container = (name: string, script: string, more = {}) => ({
  name,
  image,
  imagePullPolicy: 'IfNotPresent',
  command: ['sh', '-c', script],
  ...more,
});
const lasting = (name = 'app', more = {}) => container(name, 'trap exit TERM; sleep 9999 & wait', more);
const mounting = (volume: object) => ({
  containers: [lasting('app', { volumeMounts: [{ name: 'data', mountPath: '/data' }] })],
  volumes: [{ name: 'data', ...volume }],
});
const variable = (valueFrom: object) => ({
  containers: [lasting('app', { env: [{ name: 'A', valueFrom }] })],
});

export interface PodCase {
  spec: object;
  simulate?: Record<string, string>;
  /** The reasons of Warning Events whose messages must agree too. */
  events?: string[];
}

export const POD_CASES: Record<string, PodCase> = {
  running: { spec: { containers: [lasting()] } },
  'secret-for-variable': { spec: variable({ secretKeyRef: { name: 'late', key: 'a' } }), events: ['Failed'] },
  'key-for-variable': {
    spec: variable({ configMapKeyRef: { name: 'present', key: 'late' } }),
    events: ['Failed'],
  },
  'config-for-all-variables': {
    spec: { containers: [lasting('app', { envFrom: [{ configMapRef: { name: 'late' } }] })] },
  },
  'optional-secret': { spec: variable({ secretKeyRef: { name: 'never', key: 'a', optional: true } }) },
  'secret-for-volume': { spec: mounting({ secret: { secretName: 'late' } }), events: ['FailedMount'] },
  'key-for-volume': {
    spec: mounting({ configMap: { name: 'present', items: [{ key: 'late', path: 'a' }] } }),
    events: ['FailedMount'],
  },
  'unused-volume': {
    spec: { containers: [lasting()], volumes: [{ name: 'data', secret: { secretName: 'never' } }] },
  },
  'missing-claim': { spec: mounting({ persistentVolumeClaim: { claimName: 'never' } }) },
  initialized: {
    spec: {
      initContainers: [container('first', 'true'), container('second', 'true')],
      containers: [lasting()],
    },
  },
  'init-runs': {
    spec: { initContainers: [lasting('first'), container('second', 'true')], containers: [lasting()] },
    simulate: { 'run-for.first': '1h' },
  },
  'init-crashes': {
    spec: { initContainers: [container('first', 'exit 3')], containers: [lasting()] },
    simulate: { 'exit-code.first': '3' },
  },
  'init-fails': {
    spec: { restartPolicy: 'Never', initContainers: [container('first', 'exit 3')], containers: [lasting()] },
    simulate: { 'exit-code.first': '3' },
  },
  sidecar: {
    spec: {
      initContainers: [lasting('proxy', { restartPolicy: 'Always' }), container('setup', 'true')],
      containers: [lasting()],
    },
  },
  'task-with-sidecar': {
    spec: {
      restartPolicy: 'Never',
      initContainers: [
        container('proxy', 'trap "exit 0" TERM; sleep 9999 & wait', { restartPolicy: 'Always' }),
      ],
      containers: [container('app', 'sleep 1')],
    },
    simulate: { 'run-for': '1s' },
  },
  'closed-gate': {
    spec: { readinessGates: [{ conditionType: 'example.com/open' }], containers: [lasting()] },
  },
  unready: {
    spec: {
      containers: [lasting('app', { readinessProbe: { exec: { command: ['false'] } } }), lasting('other')],
    },
    simulate: { 'ready-after.app': '1h' },
  },
  crashes: { spec: { containers: [container('app', 'exit 1')] }, simulate: { 'exit-code': '1' } },
  completes: {
    spec: { restartPolicy: 'OnFailure', containers: [container('app', 'true')] },
    simulate: { 'run-for': '0s' },
  },
  'lasts-unrestarted': { spec: { restartPolicy: 'Never', containers: [lasting()] } },
  fails: {
    spec: { restartPolicy: 'Never', containers: [container('app', 'exit 2')] },
    simulate: { 'exit-code': '2' },
  },
  'pull-fails': {
    // Nothing listens there.
    spec: { containers: [lasting('app', { image: '127.0.0.1:1/absent:1' })] },
    simulate: { 'pull-error': 'true' },
  },
  'empty-tag': { spec: { containers: [lasting('app', { image: 'busybox:' })] } },
  'must-not-be-root': {
    spec: { securityContext: { runAsNonRoot: true, runAsUser: 0 }, containers: [lasting()] },
  },
};

/** Those that start once `supplyLate` has run. */
export const LATE_CASES = Object.keys(POD_CASES).filter((name) =>
  JSON.stringify(POD_CASES[name]).includes('"late"'),
);

export const NAMESPACE = 'pod-cases';

export function podOf(name: string, { spec, simulate = {} }: PodCase, namespace = NAMESPACE) {
  const annotations = Object.fromEntries(
    Object.entries(simulate).map(([key, value]) => [`simulate.planeyard.dev/${key}`, value]),
  );
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name, annotations },
    spec: { terminationGracePeriodSeconds: 1, ...spec },
  };
}

const holder = (kind: string, name: string, data: object) => ({
  apiVersion: 'v1',
  kind,
  metadata: { namespace: NAMESPACE, name },
  data,
});

export async function createCases(client: KubeClient) {
  await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
  await client.apply({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { namespace: NAMESPACE, name: 'default' },
  });
  await client.apply(holder('ConfigMap', 'present', { a: '' }));
  for (const [name, podCase] of Object.entries(POD_CASES)) await client.create(podOf(name, podCase));
}

export async function supplyLate(client: KubeClient) {
  await client.apply(holder('ConfigMap', 'present', { a: '', late: '' }));
  await client.apply(holder('ConfigMap', 'late', {}));
  await client.apply(holder('Secret', 'late', { a: '' }));
}

/** All of a status but times, addresses, ids, counts of restarts, and the words of a container runtime. */
export function outlineOf({ metadata, status }: any) {
  const stateOf = ({ waiting, running, terminated }: any = {}) => ({
    running: running && true,
    waiting: waiting?.reason,
    message:
      waiting?.reason === 'CreateContainerConfigError'
        ? waiting.message.replace(metadata.uid, 'UID')
        : undefined,
    exit: terminated && `${terminated.exitCode} ${terminated.reason}`,
  });
  const containers = (list: any[] = []) =>
    list.map(({ name, ready, started, restartCount, state, lastState }) => ({
      name,
      ready,
      started,
      wasRestarted: restartCount > 0,
      state: stateOf(state),
      lastState: stateOf(lastState),
    }));
  const conditions = (status.conditions ?? []).map(({ type, status: value, reason, message }: any) => [
    type,
    // The scheduler's message counts the nodes.
    [value, reason, type === 'PodScheduled' ? undefined : message].filter(Boolean).join(': '),
  ]);
  return {
    phase: status.phase,
    hasAddress: status.podIP !== undefined,
    conditions: Object.fromEntries(conditions),
    init: containers(status.initContainerStatuses),
    main: containers(status.containerStatuses),
  };
}
