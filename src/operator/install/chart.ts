import { description, version } from '../../../package.json';
import { CATALOG, GROUP_WORDS, selectGroups } from '../../apis/catalog.ts';
import type { Policy } from '../../apis/policy.ts';
import { toYaml } from '../../base/yaml.ts';
import { OLDEST_HOST } from '../host-version.ts';
import { INSTALL_WEBHOOK_PORT, METRICS_PORT } from '../names.ts';
import { POLICY_SETTINGS, SHARED_SETTINGS } from '../setting-list.ts';
import { DOMAIN_PATTERN, parseSettings } from '../settings.ts';
import { chartTemplate } from './chart-template.ts';
import { DEFAULT_INSTALL } from './install.ts';
import { BASE_RULES, rulesOfGroup } from './rules.ts';

interface Value {
  help: string;
  default: unknown;
  schema: object;
}

const listOf = (items: object): object => ({ type: 'array', items });
const closed = (properties: object): object => ({ type: 'object', additionalProperties: false, properties });
const STRING = { type: 'string' };
const BOOLEAN = { type: 'boolean' };
const STRINGS = { type: 'object', additionalProperties: STRING };
const OBJECTS = listOf({ type: 'object' });
const NAMED = listOf({ type: 'object', required: ['name'] });
const COUNT = { type: ['integer', 'string', 'null'], minimum: 0, pattern: '^\\d+%$' };
const DURATION = { type: 'string', pattern: '^(\\d+(ms|s|m|h))*$' };
const PROXY = { type: 'string', pattern: '^(https?://\\S+|[^/\\s]*)$' };
const strings = (help: string): Value => ({ help, default: {}, schema: STRINGS });
const annotated = (help: string): Value => ({
  help,
  default: { annotations: {} },
  schema: closed({ annotations: STRINGS }),
});

function chartValues(): Record<string, Value> {
  const { backupConcurrency, policy } = parseSettings({});
  const policyFields = Object.entries(POLICY_SETTINGS).map(([field, setting]) => {
    const isList = Array.isArray(policy[field as keyof Policy]);
    const shape = isList ? listOf({ type: 'string', pattern: '^[^,]+$' }) : { type: 'boolean' };
    return [field, { description: SHARED_SETTINGS[setting].help, ...shape }] as const;
  });
  return {
    image: {
      help: "The operator's image, built from the Dockerfile.",
      default: DEFAULT_INSTALL.image,
      schema: { type: 'string', minLength: 1 },
    },
    imagePullSecrets: {
      help: "For the operator's image, as in a pod: [{name: my-secret}].",
      default: [],
      schema: listOf({ ...closed({ name: { type: 'string' } }), required: ['name'] }),
    },
    replicas: {
      help: 'One replica leads. The others serve webhooks and stand by.',
      default: DEFAULT_INSTALL.replicas,
      schema: { type: 'integer', minimum: 0 },
    },
    controllers: {
      help: `The API groups to serve, which also decide the RBAC: ${CATALOG.map(({ alias }) => alias).join(', ')}, all, or default, which is all but azure.`,
      default: ['default'],
      schema: { ...listOf({ enum: GROUP_WORDS }), minItems: 1 },
    },
    registry: {
      help: "A mirror that replaces the registry of the planes' images.",
      default: '',
      schema: { type: 'string' },
    },
    clusterDomain: {
      help: "The cluster's DNS domain. The operator finds it out when this is empty.",
      default: '',
      schema: { type: 'string', pattern: `^$|${DOMAIN_PATTERN}` },
    },
    policy: {
      help: 'What resources may ask for. In each list, "*" allows everything.',
      default: policy,
      schema: closed(Object.fromEntries(policyFields)),
    },
    backupClaim: {
      help: "A PersistentVolumeClaim in the operator's namespace, for backups that name no other location.",
      default: '',
      schema: { type: 'string' },
    },
    backupConcurrency: {
      help: 'How many scheduled backups run at once, and how many requested ones beside them.',
      default: backupConcurrency,
      schema: { type: 'integer', minimum: 1, maximum: 99 },
    },
    webhookPort: {
      help: `The pods' port for webhooks. Unset, an upgrade keeps its port and a new release takes ${INSTALL_WEBHOOK_PORT}. Choose another on Fargate, where the kubelet has that one.`,
      default: null,
      schema: { type: ['integer', 'null'], minimum: 1024, maximum: 65_535, not: { const: METRICS_PORT } },
    },
    runAsUser: {
      help: 'Set it to null on OpenShift, which chooses the user itself.',
      default: DEFAULT_INSTALL.runAsUser,
      schema: { type: ['integer', 'null'], minimum: 1 },
    },
    resources: { help: 'As in a container.', default: DEFAULT_INSTALL.resources, schema: { type: 'object' } },
    nodeSelector: strings('As in a pod.'),
    tolerations: { help: 'As in a pod.', default: [], schema: OBJECTS },
    affinity: { help: 'As in a pod.', default: {}, schema: { type: 'object' } },
    topologySpreadConstraints: {
      help: 'As in a pod. With none, the replicas prefer different nodes.',
      default: [],
      schema: OBJECTS,
    },
    priorityClassName: { help: 'As in a pod.', default: '', schema: STRING },
    extraEnv: { help: "As a container's env.", default: [], schema: NAMED },
    extraEnvFrom: { help: "As a container's envFrom.", default: [], schema: OBJECTS },
    extraVolumes: { help: "As a pod's volumes.", default: [], schema: NAMED },
    extraVolumeMounts: { help: "As a container's volumeMounts.", default: [], schema: NAMED },
    proxy: {
      help: "For downloads, S3, Azure and other clusters. The cluster's own names and private addresses are never proxied.",
      default: { httpProxy: '', httpsProxy: '', noProxy: '' },
      schema: closed({
        httpProxy: PROXY,
        httpsProxy: PROXY,
        noProxy: { type: ['string', 'array'], items: STRING },
      }),
    },
    podLabels: strings("For the operator's pods."),
    podAnnotations: strings("For the operator's pods."),
    commonLabels: strings('For every object of the chart, and the pods.'),
    commonAnnotations: strings('For every object of the chart.'),
    deploymentAnnotations: strings('For the Deployment.'),
    serviceAccount: annotated("For the ServiceAccount, as a cloud's workload identity needs."),
    service: annotated('For the Service.'),
    podDisruptionBudget: {
      help: 'Made with two replicas or more. Set minAvailable or maxUnavailable; with neither, maxUnavailable is 1.',
      default: { enabled: true },
      schema: closed({ enabled: BOOLEAN, minAvailable: COUNT, maxUnavailable: COUNT }),
    },
    serviceMonitor: {
      help: "Needs the Prometheus Operator's CRDs. What is empty follows the release, or Prometheus.",
      default: {
        enabled: false,
        namespace: '',
        labels: {},
        annotations: {},
        interval: '',
        scrapeTimeout: '',
        relabelings: [],
        metricRelabelings: [],
      },
      schema: closed({
        enabled: BOOLEAN,
        namespace: STRING,
        labels: STRINGS,
        annotations: STRINGS,
        interval: DURATION,
        scrapeTimeout: DURATION,
        relabelings: OBJECTS,
        metricRelabelings: OBJECTS,
      }),
    },
    networkPolicy: {
      help: 'Has the operator give planes and stores NetworkPolicies, which keep other pods from etcd.',
      default: { enabled: false },
      schema: closed({ enabled: BOOLEAN }),
    },
  };
}

/** Picks the enabled groups' rules from rules.json, as `rulesFor` does. */
const RULES_HELPER = `{{- define "planeyard.rules" -}}
{{- $known := .root.Files.Get "rules.json" | fromJson -}}
{{- $rules := get $known.base .scope -}}
{{- range $group := $known.groups -}}
{{- range $word := $.root.Values.controllers -}}
{{- if has $word $group.words -}}
{{- $rules = concat $rules (get $group $.scope) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- $rules | uniq | toJson -}}
{{- end -}}
`;

const NOTES = `planeyard is starting in the namespace {{ .Release.Namespace }}. It installs its CRDs itself, except those
of an upstream operator that is still running: its log says so.

  kubectl rollout status deployment/planeyard -n {{ .Release.Namespace }}
  planeyard doctor --host CONTEXT
  planeyard create demo --host CONTEXT

To remove it, delete the planes, run "helm uninstall", and then "planeyard uninstall" for the CRDs and the default store.
`;

/** The chart's files by path. `notice` says that they are generated. */
export async function chartFiles(notice: string): Promise<Record<string, string>> {
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const values = Object.entries(chartValues());
  const groups = await Promise.all(
    CATALOG.map(async (group) => ({
      words: GROUP_WORDS.filter((word) => selectGroups(word).includes(group)),
      ...rulesOfGroup(await group.load()),
    })),
  );
  const chart = {
    apiVersion: 'v2',
    name: 'planeyard',
    description,
    version,
    appVersion: version,
    // Without the -0, Helm would take a vendor's suffix for a pre-release, and refuse it.
    kubeVersion: `>=${OLDEST_HOST}.0-0`,
  };
  const properties = values.map(
    ([key, { help, schema }]) => [key, { description: help, ...schema }] as const,
  );
  return {
    'Chart.yaml': `# ${notice}\n${toYaml(chart)}`,
    'values.yaml': [
      `# ${notice}\n`,
      ...values.map(([key, value]) => `# ${value.help}\n${toYaml({ [key]: value.default })}`),
    ].join('\n'),
    'values.schema.json': json({
      $schema: 'http://json-schema.org/draft-07/schema#',
      // Helm gives `global` to every chart that is another's dependency.
      ...closed({ ...Object.fromEntries(properties), global: { type: 'object' } }),
    }),
    'rules.json': json({ base: BASE_RULES, groups }),
    'templates/_rules.tpl': `{{/* ${notice} */}}\n${RULES_HELPER}`,
    'templates/operator.yaml': `{{- /* ${notice} */ -}}\n${chartTemplate()}`,
    'templates/NOTES.txt': NOTES,
  };
}
