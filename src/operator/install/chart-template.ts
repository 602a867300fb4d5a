import { toYaml } from '../../base/yaml.ts';
import type { Manifest } from '../../kube/objects.ts';
import { INSTALL_WEBHOOK_PORT, MANAGED_BY_LABEL, OPERATOR_NAME, WEBHOOK_PORT } from '../names.ts';
import { POLICY_SETTINGS, variableOf } from '../setting-list.ts';
import {
  BACKUP_FOLDER,
  BACKUP_VOLUME,
  CONTAINER_NAME,
  DISRUPTION_BUDGET,
  installObjects,
  POD_LABELS,
  WEBHOOK_VARIABLE,
} from './objects.ts';

const PROXY_VARIABLES = { HTTP_PROXY: 'httpProxy', HTTPS_PROXY: 'httpsProxy', NO_PROXY: 'noProxy' };

/** The value that sets each variable of ours. */
const VALUES_BY_VARIABLE = {
  PLANEYARD_BACKUP_DIR: 'backupClaim',
  [variableOf('backupConcurrency')]: 'backupConcurrency',
  [variableOf('controllers')]: 'controllers',
  [variableOf('registry')]: 'registry',
  [variableOf('clusterDomain')]: 'clusterDomain',
  [variableOf('networkPolicies')]: 'networkPolicy.enabled',
  ...Object.fromEntries(
    Object.entries(POLICY_SETTINGS).map(([field, setting]) => [variableOf(setting), `policy.${field}`]),
  ),
};

const literal = (value: unknown): string => `(${JSON.stringify(JSON.stringify(value))} | mustFromJson)`;

// Firewalls may have been set up for the port that a release has, so it stays. So does a route of the user's own.
const CHOOSE_PORT = `{{- $port := ${INSTALL_WEBHOOK_PORT} -}}
{{- $running := lookup "apps/v1" "Deployment" .Release.Namespace "${OPERATOR_NAME}" -}}
{{- range dig "spec" "template" "spec" "containers" list $running -}}
{{- if eq .name "${CONTAINER_NAME}" -}}
{{- range .ports -}}{{- if eq (toString .name) "webhook" -}}{{- $port = .containerPort -}}{{- end -}}{{- end -}}
{{- end -}}
{{- end -}}
{{- range .Values.extraEnv -}}
{{- if has .name (list "${WEBHOOK_VARIABLE}" "${variableOf('webhookUrl')}") -}}{{- $port = ${WEBHOOK_PORT} -}}{{- end -}}
{{- end -}}
{{- $port = .Values.webhookPort | default $port | int -}}
{{- if ne $port ${WEBHOOK_PORT} -}}
{{- $env = prepend $env (dict "name" "${WEBHOOK_VARIABLE}" "value" (print ":" $port)) -}}
{{- $_ := set $taken "${WEBHOOK_VARIABLE}" "webhookPort" -}}
{{- end -}}`;

// With --reuse-values, Helm leaves out the defaults of values that the earlier chart lacked. So none is counted on.
const PRELUDE = `{{- $env := .Values.extraEnv | default list -}}
{{- $taken := ${literal(VALUES_BY_VARIABLE)} -}}
{{- range $name, $key := ${literal(PROXY_VARIABLES)} -}}
{{- with get ($.Values.proxy | default dict) $key -}}
{{- $env = prepend $env (dict "name" $name "value" (join "," .)) -}}
{{- $_ := set $taken $name (print "proxy." $key) -}}
{{- end -}}
{{- end -}}
${CHOOSE_PORT}
{{- range .Values.extraEnv -}}
{{- if hasKey $taken .name -}}
{{- fail (printf "extraEnv has %s, which the value %s sets. Use only that value." .name (get $taken .name)) -}}
{{- end -}}
{{- end -}}
{{- $budget := .Values.podDisruptionBudget | default dict -}}
{{- $limit := dict -}}
{{- range $key, $count := omit $budget "enabled" -}}
{{- if not (kindIs "invalid" $count) -}}{{- $_ := set $limit $key $count -}}{{- end -}}
{{- end -}}
{{- if gt (len $limit) 1 -}}
{{- fail "podDisruptionBudget has both minAvailable and maxUnavailable. Remove one." -}}
{{- end -}}
{{- $monitor := .Values.serviceMonitor | default dict -}}
`;

/** Puts template expressions in objects, and writes those as a template. */
class Slots {
  private readonly expressions: string[] = [];

  raw(expression: string, marker = 'SLOT'): string {
    return `${marker}_${this.expressions.push(expression) - 1}_`;
  }

  /** JSON is YAML on one line, so no value can break out of its place. */
  data(expression: string): string {
    return this.raw(`${expression} | toJson`);
  }

  /** For a map's field that is left out when it is empty. */
  optional<Field = string>(expression: string): Field {
    return this.raw(expression, 'OPTIONAL') as Field;
  }

  /** To spread into a list. */
  items(expression: string): string[] {
    return [this.raw(expression, 'ITEMS')];
  }

  /** To spread into a map. */
  entries(expression: string): Record<string, string> {
    return { [this.raw(expression, 'ENTRIES')]: 'x' };
  }

  write(object: object): string {
    const at = (index: string): string => this.expressions[Number(index)] ?? '';
    const block = (opening: string, line: string): string => `{{- ${opening} }}\n${line}\n{{- end }}`;
    return toYaml(object)
      .replace(/^(.*)OPTIONAL_(\d+)_$/gm, (_, start: string, index: string) =>
        block(`with ${at(index)}`, `${start}{{ toJson . }}`),
      )
      .replace(/^(.*)ITEMS_(\d+)_$/gm, (_, start: string, index: string) =>
        block(`range ${at(index)}`, `${start}{{ toJson . }}`),
      )
      .replace(/^( *)ENTRIES_(\d+)_: x$/gm, (_, start: string, index: string) =>
        block(`range $key, $value := ${at(index)}`, `${start}{{ toJson $key }}: {{ toJson $value }}`),
      )
      .replace(/SLOT_(\d+)_/g, (_, index: string) => `{{ ${at(index)} }}`);
  }
}

/** The first wins. */
const merged = (...maps: string[]): string =>
  `(merge (dict) ${maps.map((map) => `(${map} | default dict)`).join(' ')})`;

/** Users' labels, less those that selectors and `uninstall` go by. */
function usersLabels(...own: string[]): string {
  const ours = [...Object.keys(POD_LABELS), MANAGED_BY_LABEL].map((label) => `"${label}"`);
  return `omit ${merged(...own, '.Values.commonLabels')} ${ours.join(' ')}`;
}

const OWN_ANNOTATIONS: Partial<Record<string, string[]>> = {
  ServiceAccount: ['(.Values.serviceAccount).annotations'],
  Service: ['(.Values.service).annotations'],
  Deployment: ['.Values.deploymentAnnotations'],
  ServiceMonitor: ['$monitor.annotations'],
};

const annotationsOf = (kind: string): string =>
  merged(...(OWN_ANNOTATIONS[kind] ?? []), '.Values.commonAnnotations');

/** Of the objects that are not always made. */
const CONDITIONS: Partial<Record<string, string>> = {
  [DISRUPTION_BUDGET.kind]: 'and (dig "enabled" true $budget) (gt (int .Values.replicas) 1)',
  ServiceMonitor: '$monitor.enabled',
};

function serviceMonitor(slots: Slots): Manifest {
  const settings = ['interval', 'scrapeTimeout', 'relabelings', 'metricRelabelings'].map(
    (field) => [field, slots.optional(`$monitor.${field}`)] as const,
  );
  return {
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'ServiceMonitor',
    metadata: {
      name: OPERATOR_NAME,
      namespace: slots.data('$monitor.namespace | default .Release.Namespace'),
      labels: {
        ...POD_LABELS,
        [MANAGED_BY_LABEL]: slots.data('.Release.Service'),
        ...slots.entries(usersLabels('$monitor.labels')),
      },
      annotations: slots.optional(annotationsOf('ServiceMonitor')),
    },
    spec: {
      selector: { matchLabels: POD_LABELS },
      namespaceSelector: { matchNames: [slots.data('.Release.Namespace')] },
      endpoints: [{ port: 'metrics', path: '/metrics', ...Object.fromEntries(settings) }],
    },
  };
}

/** The install's objects as Helm's template. */
export function chartTemplate(): string {
  const slots = new Slots();
  const data = (expression: string): string => slots.data(expression);
  const rules = (scope: string): string =>
    slots.raw(`include "planeyard.rules" (dict "root" . "scope" "${scope}")`);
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
      networkPolicies: data('(.Values.networkPolicy).enabled | default false | toString'),
      backupConcurrency: data('.Values.backupConcurrency | default "" | toString'),
      ...Object.fromEntries(policy),
    },
    replicas: data('.Values.replicas'),
    webhookPort: data('$port'),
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
    budget: slots.entries('$limit | default (dict "maxUnavailable" 1)'),
    more: {
      env: slots.items('$env'),
      envFrom: slots.optional('.Values.extraEnvFrom'),
      volumes: slots.items('.Values.extraVolumes'),
      volumeMounts: slots.items('.Values.extraVolumeMounts'),
      labels: slots.entries(usersLabels()),
      podLabels: slots.entries(usersLabels('.Values.podLabels')),
      podAnnotations: slots.optional('.Values.podAnnotations'),
      annotations: (kind) => slots.optional(annotationsOf(kind)),
      affinity: slots.optional('.Values.affinity'),
      priorityClassName: slots.optional('.Values.priorityClassName'),
      spread: (ours) => data(`.Values.topologySpreadConstraints | default ${literal(ours)}`),
    },
  });
  const documents = [...objects, serviceMonitor(slots)].map((object) => {
    const [condition, text] = [CONDITIONS[object.kind], `---\n${slots.write(object)}`];
    return condition ? `{{- if ${condition} }}\n${text}{{- end }}\n` : text;
  });
  return PRELUDE + documents.join('');
}
