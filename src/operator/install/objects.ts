import type { Kind, Manifest } from '../../kube/objects.ts';
import { DEPLOYMENT } from '../../runtime/pods/kinds.ts';
import {
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  MANAGED_BY_LABEL,
  METRICS_PORT,
  OPERATOR_NAME,
  RBAC_VERSION,
  WEBHOOK_PORT,
} from '../names.ts';
import { type SettingTexts, variableOf } from '../setting-list.ts';

type Strings = Record<string, string>;

/** What the chart's users add to our own lists and maps. */
export interface Additions {
  env?: unknown[];
  envFrom?: unknown;
  volumes?: unknown[];
  volumeMounts?: unknown[];
  labels?: Strings;
  podLabels?: Strings;
  podAnnotations?: unknown;
  annotations?: (kind: string) => Strings;
  affinity?: unknown;
  priorityClassName?: unknown;
  /** Gives what stands in the place of ours. */
  spread?: (ours: object[]) => unknown;
}

/** What varies between installs. The chart puts a template expression in each place. */
export interface InstallValues {
  namespace: string;
  managedBy: string;
  image: string;
  settings: SettingTexts;
  replicas: unknown;
  webhookPort: number | string;
  runAsUser: unknown;
  resources: unknown;
  nodeSelector?: unknown;
  tolerations?: unknown;
  imagePullSecrets?: unknown;
  /** The volume for backups, and the folder that the operator is told of, which is none without a claim. */
  backups: { volume: unknown; folder: string };
  rules: { cluster: unknown; namespace: unknown };
  /** The limit of the PodDisruptionBudget. Without one, there is none. */
  budget?: object;
  more?: Additions;
}

export const POD_LABELS = {
  'app.kubernetes.io/name': 'planeyard',
  'app.kubernetes.io/component': 'operator',
};
export const CONTAINER_NAME = 'operator';
export const BACKUP_VOLUME = 'backups';
export const BACKUP_FOLDER = '/backups';
export const DISRUPTION_BUDGET = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' };

export const WEBHOOK_VARIABLE = variableOf('webhookAddress');

/** Every release's image reads this variable. The chart's port is an expression, and it sets the variable itself. */
export function webhookEnv(port: number | string): object[] {
  return typeof port === 'number' && port !== WEBHOOK_PORT
    ? [{ name: WEBHOOK_VARIABLE, value: `:${port}` }]
    : [];
}

function podOf(values: InstallValues): object {
  const { image, settings, runAsUser, resources, nodeSelector, tolerations, imagePullSecrets } = values;
  const { more = {} } = values;
  const spread = [
    {
      maxSkew: 1,
      topologyKey: 'kubernetes.io/hostname',
      whenUnsatisfiable: 'ScheduleAnyway',
      labelSelector: { matchLabels: POD_LABELS },
    },
  ];
  const probe = (path: string): object => ({ httpGet: { path, port: 'metrics' }, timeoutSeconds: 5 });
  const container = {
    name: CONTAINER_NAME,
    image,
    args: ['operator'],
    env: [
      { name: 'HOME', value: '/tmp' },
      { name: 'PLANEYARD_BACKUP_DIR', value: values.backups.folder },
      ...Object.entries(settings).map(([name, value]) => ({ name: variableOf(name), value })),
      ...webhookEnv(values.webhookPort),
      ...(more.env ?? []),
    ],
    envFrom: more.envFrom,
    ports: [
      { name: 'metrics', containerPort: METRICS_PORT },
      { name: 'webhook', containerPort: values.webhookPort },
    ],
    startupProbe: { ...probe('/healthz'), periodSeconds: 1, failureThreshold: 120 },
    livenessProbe: { ...probe('/healthz'), failureThreshold: 6 },
    readinessProbe: { ...probe('/readyz'), periodSeconds: 2 },
    resources,
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [
      { name: 'tmp', mountPath: '/tmp' },
      { name: BACKUP_VOLUME, mountPath: BACKUP_FOLDER },
      ...(more.volumeMounts ?? []),
    ],
  };
  return {
    serviceAccountName: OPERATOR_NAME,
    // A Service's variables would begin with PLANEYARD_, as the settings do.
    enableServiceLinks: false,
    securityContext: {
      runAsNonRoot: true,
      runAsUser,
      fsGroup: runAsUser,
      fsGroupChangePolicy: 'OnRootMismatch',
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [container],
    volumes: [{ name: 'tmp', emptyDir: {} }, values.backups.volume, ...(more.volumes ?? [])],
    topologySpreadConstraints: more.spread?.(spread) ?? spread,
    affinity: more.affinity,
    priorityClassName: more.priorityClassName,
    nodeSelector,
    tolerations,
    imagePullSecrets,
  };
}

/**
 * The one source of `init`, the plain manifests and the chart, in the order to apply them. It has no CRDs: the
 * operator installs those, as only it can wait for an upstream operator to stop.
 */
export function installObjects(values: InstallValues): Manifest[] {
  const { namespace, managedBy, replicas, rules, budget, more = {} } = values;
  const name = OPERATOR_NAME;
  const labels = { ...POD_LABELS, [MANAGED_BY_LABEL]: managedBy, ...more.labels };
  const object = ({ apiVersion, kind }: Kind, fields: object = {}): Manifest => ({
    apiVersion,
    kind,
    metadata: {
      name,
      ...(!kind.startsWith('Cluster') && { namespace }),
      labels,
      annotations: more.annotations?.(kind),
    },
    ...fields,
  });
  const binding = (kind: string): object => ({
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  });
  const ports = [
    { name: 'metrics', port: METRICS_PORT, targetPort: 'metrics' },
    // By name, so that old and new pods both serve while the port changes.
    { name: 'webhook', port: 443, targetPort: 'webhook' },
  ];
  const selector = { matchLabels: POD_LABELS };
  const podMetadata = { labels: { ...POD_LABELS, ...more.podLabels }, annotations: more.podAnnotations };
  // A pod that does not work must not hold up a drain.
  const budgetSpec = { ...budget, selector, unhealthyPodEvictionPolicy: 'AlwaysAllow' };
  return [
    object({ apiVersion: 'v1', kind: 'ServiceAccount' }),
    object(CLUSTER_ROLE, { rules: rules.cluster }),
    object(CLUSTER_ROLE_BINDING, binding('ClusterRole')),
    object({ apiVersion: RBAC_VERSION, kind: 'Role' }, { rules: rules.namespace }),
    object({ apiVersion: RBAC_VERSION, kind: 'RoleBinding' }, binding('Role')),
    object({ apiVersion: 'v1', kind: 'Service' }, { spec: { selector: POD_LABELS, ports } }),
    object(DEPLOYMENT, {
      spec: {
        replicas,
        selector,
        // An image that does not start leaves the earlier operator at work.
        strategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
        template: { metadata: podMetadata, spec: podOf(values) },
      },
    }),
    ...(budget ? [object(DISRUPTION_BUDGET, { spec: budgetSpec })] : []),
  ];
}
