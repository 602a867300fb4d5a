import { description, version } from '../../../package.json';
import { CATALOG, GROUP_WORDS, selectGroups } from '../../apis/catalog.ts';
import type { Policy } from '../../apis/policy.ts';
import { toYaml } from '../../base/yaml.ts';
import { POLICY_SETTINGS, SHARED_SETTINGS } from '../setting-list.ts';
import { DOMAIN_PATTERN, parseSettings } from '../settings.ts';
import { DEFAULT_INSTALL } from './install.ts';
import { BACKUP_FOLDER, BACKUP_VOLUME, installObjects } from './objects.ts';
import { BASE_RULES, rulesOfGroup } from './rules.ts';

interface Value {
  help: string;
  default: unknown;
  schema: object;
}

const listOf = (items: object): object => ({ type: 'array', items });
const closed = (properties: object): object => ({ type: 'object', additionalProperties: false, properties });

function chartValues(): Record<string, Value> {
  const { clusterDomain, policy } = parseSettings({});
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
      help: "The cluster's DNS domain.",
      default: clusterDomain,
      schema: { type: 'string', pattern: DOMAIN_PATTERN },
    },
    policy: {
      help: 'What resources may ask for. In each list, "*" allows everything.',
      default: policy,
      schema: closed(Object.fromEntries(policyFields)),
    },
    backupClaim: {
      help: "A PersistentVolumeClaim in the operator's namespace, for backups that name no other place.",
      default: '',
      schema: { type: 'string' },
    },
    runAsUser: {
      help: 'Set it to null on OpenShift, which chooses the user itself.',
      default: DEFAULT_INSTALL.runAsUser,
      schema: { type: ['integer', 'null'], minimum: 1 },
    },
    resources: { help: 'As in a container.', default: DEFAULT_INSTALL.resources, schema: { type: 'object' } },
    nodeSelector: {
      help: 'As in a pod.',
      default: {},
      schema: { type: 'object', additionalProperties: { type: 'string' } },
    },
    tolerations: { help: 'As in a pod.', default: [], schema: listOf({ type: 'object' }) },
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
  planeyard create demo --host CONTEXT

Delete the planes before "helm uninstall": nothing else removes their finalizers.
`;

function template(): string {
  const expressions: string[] = [];
  const slot = (expression: string): string => `SLOT_${expressions.push(expression) - 1}_`;
  // JSON is YAML on one line, so no value can break out of its place.
  const data = (expression: string): string => slot(`${expression} | toJson`);
  const rules = (scope: string): string =>
    slot(`include "planeyard.rules" (dict "root" . "scope" "${scope}")`);
  const policy = Object.entries(POLICY_SETTINGS).map(
    ([field, setting]) => [setting, data(`.Values.policy.${field} | join ","`)] as const,
  );
  const byClaim = (given: string, otherwise: string): string =>
    data(`ternary ${otherwise} ${given} (empty .Values.backupClaim)`);
  const volume = (source: string): string => `(dict "name" "${BACKUP_VOLUME}" ${source})`;
  const objects = installObjects({
    namespace: data('.Release.Namespace'),
    managedBy: data('.Release.Service'),
    image: data('.Values.image'),
    settings: {
      controllers: data('.Values.controllers | join ","'),
      registry: data('.Values.registry'),
      clusterDomain: data('.Values.clusterDomain'),
      ...Object.fromEntries(policy),
    },
    replicas: data('.Values.replicas'),
    runAsUser: data('.Values.runAsUser'),
    resources: data('.Values.resources'),
    nodeSelector: data('.Values.nodeSelector'),
    tolerations: data('.Values.tolerations'),
    imagePullSecrets: data('.Values.imagePullSecrets'),
    backups: {
      volume: byClaim(
        volume('"persistentVolumeClaim" (dict "claimName" .Values.backupClaim)'),
        volume('"emptyDir" (dict)'),
      ),
      folder: byClaim(`"${BACKUP_FOLDER}"`, '""'),
    },
    rules: { cluster: rules('cluster'), namespace: rules('namespace') },
  });
  return objects
    .map(toYaml)
    .join('---\n')
    .replace(/SLOT_(\d+)_/g, (_, index: string) => `{{ ${expressions[Number(index)]} }}`);
}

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
    // The first release in which a webhook's matchConditions are on by default.
    kubeVersion: '>=1.28.0-0',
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
    'templates/operator.yaml': `{{- /* ${notice} */ -}}\n${template()}`,
    'templates/NOTES.txt': NOTES,
  };
}
